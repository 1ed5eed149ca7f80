import gc
import itertools

import library
import pytest

pytestmark = pytest.mark.benchmark(timer=library.read_clock)


@pytest.mark.parametrize("size", [1000, 2000], ids=["small", "größer [x]"])
def test_sizes(benchmark, size):
    assert benchmark(library.spend, nanoseconds=size) == size
    assert benchmark.stats["median"] == pytest.approx(size / 1e9)


class TestCollector:
    def test_enabled(self, benchmark):
        benchmark(lambda: library.spend(1000 + gc.isenabled()))

    @pytest.mark.benchmark(timer=library.read_clock, disable_gc=True)
    def test_disabled(self, benchmark):
        benchmark(lambda: library.spend(1000 + gc.isenabled()))


def test_pedantic_setup(benchmark):
    def create_arguments():
        library.spend(99_000)
        return ([3000],), {}

    def consume(items):
        return library.spend(items.pop())

    assert benchmark.pedantic(consume, setup=create_arguments, rounds=3) == 3000


def test_pedantic_iterations(benchmark):
    assert benchmark.pedantic(library.spend, args=(4000,), rounds=3, iterations=7) == 4000


def test_pedantic_single_call(benchmark):
    items = [5000]
    assert benchmark.pedantic(lambda: library.spend(items.pop())) == 5000


def test_threads(benchmark):
    benchmark(library.hash_in_thread)


def test_slow(benchmark):
    benchmark(library.spend, 300_000_000)


def test_slow_first_call(benchmark):
    durations = itertools.chain([900_000_000], itertools.repeat(6000))
    benchmark(lambda: library.spend(next(durations)))


def test_rare_pause(benchmark):
    benchmark(library.spend_with_rare_pause)


def test_without_fixture():
    raise AssertionError("this test must not run")
