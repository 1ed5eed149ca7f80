import checksum
import pyperf

pyperf.Runner().bench_func("sum", checksum.total, bytes(100))
