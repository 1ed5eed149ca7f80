import sys

import pyperf


async def do_nothing():
    pass


# An entry script may rewrite its arguments, and change state between registrations.
sys.argv[1:1] = ["--warmups=1"]
runner = pyperf.Runner()
for nanoseconds in 1000, 2000:
    runner.bench_time_func(f"launch {nanoseconds}", lambda loops: loops * nanoseconds / 1e9)  # noqa: B023
runner.bench_time_func("inner", lambda loops: loops * 3e-3, inner_loops=1000)
runner.bench_func("func", sorted, [2, 1])
runner.timeit("timeit", stmt="sorted(items)", setup="items = [2, 1]")
runner.bench_async_func("async", do_nothing)
runner.bench_command("command", ["true"])
