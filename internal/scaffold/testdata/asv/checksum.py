rounds = 1


def total(data: bytes) -> int:
    result = 0
    for _ in range(rounds):
        for byte in data:
            result = (result * 31 + byte) & 0xFFFFFFFF
    return result
