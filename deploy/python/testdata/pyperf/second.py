import pyperf

runner = pyperf.Runner(loops=10)
runner.bench_func("broken", lambda: 1 / 0)
runner.bench_time_func("launch 1000", lambda _: 70_000 / 1e9)
