import zlib

import checksum

DATA = bytes(10000)


def test_sum(benchmark):
    benchmark(checksum.total, DATA)


def test_steady(benchmark):
    benchmark(zlib.adler32, DATA)
