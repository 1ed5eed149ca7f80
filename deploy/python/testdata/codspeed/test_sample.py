import gc

import pytest


def check_collector_is_off():
    assert not gc.isenabled()


def test_fixture(codspeed_benchmark):
    assert codspeed_benchmark(max, 1, 2) == 2


def test_pedantic(codspeed_benchmark):
    codspeed_benchmark.pedantic(check_collector_is_off, rounds=2)


@pytest.mark.benchmark
def test_marker():
    sum(range(10))


def test_plain():
    raise AssertionError("this test must not run")
