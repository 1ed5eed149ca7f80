import os

import pytest


@pytest.fixture
def broken():
    raise OSError("no device")


def test_skipped(benchmark):
    pytest.skip("needs a GPU")


def test_broken_fixture(benchmark, broken):
    pass


def test_first_call_fails(benchmark):
    benchmark(lambda: 1 / 0)


def test_wrong_result(benchmark):
    assert benchmark(os.getpid) == 0, "wrong result"


def test_block_fails(benchmark):
    benchmark.pedantic(pytest.fail, args=("out of input",))


def test_last(benchmark):
    benchmark(os.getpid)
