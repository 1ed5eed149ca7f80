import pyperf

pyperf.Runner(loops=1).bench_func("allocate", bytearray, 1 << 20)
