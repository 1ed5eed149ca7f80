pub fn checksum(data: &[u8]) -> u32 {
    let rounds = 1;
    let bytes = data.iter().cycle().take(rounds * data.len());
    bytes.fold(0, |sum: u32, byte| sum.wrapping_mul(31) ^ u32::from(*byte))
}
