use criterion::{criterion_group, criterion_main, Criterion};
use std::hint::black_box;

fn register(c: &mut Criterion) {
    c.bench_function("Sum of 1000 bytes (zeros)", |b| {
        b.iter(|| checksum::checksum(black_box(&[0; 1000])))
    });
    c.bench_function("Steady", |b| b.iter(|| black_box(3) * 31));
}

criterion_group!(benches, register);
criterion_main!(benches);
