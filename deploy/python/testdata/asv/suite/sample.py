import os
from pathlib import Path

import library

compiled_kernels = []


class Sizes:
    params = ([1000, 2000], ["a", None])
    timer = staticmethod(library.read_clock)
    warmup_time = 0
    sample_time = 1e-5

    def setup(self, size, kind):
        if size == 2000 and kind is None:
            raise NotImplementedError
        library.spend(99_000)

    def time_spend(self, size, kind):
        library.spend(size)


class Cached:
    timer = staticmethod(library.read_clock)
    warmup_time = 0
    number = 1

    def setup_cache(self):
        Path("cost").write_text("3000")
        return 1

    def setup(self, extra):
        self.items = [int(Path("cost").read_text()) + extra]

    def time_consume(self, extra):
        library.spend(self.items.pop())


class Isolated:
    params = [1, 2]

    def track_kernels(self, _):
        compiled_kernels.append(None)
        return len(compiled_kernels)

    track_kernels.unit = "kernels"


def peakmem_allocate():
    return b"x" * (64 << 20)


def timeraw_import():
    return "import colorsys"


def time_broken():
    raise ValueError("bad input")


def time_exits():
    os._exit(3)
