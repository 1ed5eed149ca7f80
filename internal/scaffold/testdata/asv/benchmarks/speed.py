import checksum


def time_sum() -> None:
    checksum.total(bytes(100))


def time_steady() -> None:
    sorted(range(100))
