"""Empty kernels for Numba and Triton, which compile a function of fixed arity."""

# The annotations are quoted because Triton evaluates them, and knows few builtins.

from collections.abc import Callable


def _with_0() -> None:
    pass


def _with_4(a: "object", b: "object", c: "object", d: "object") -> None:
    pass


def _with_16(
    a: "object", b: "object", c: "object", d: "object", e: "object", f: "object",
    g: "object", h: "object", i: "object", j: "object", k: "object", m: "object",
    n: "object", p: "object", q: "object", r: "object",
) -> None:  # fmt: skip
    pass


BY_COUNT: dict[int, Callable[..., None]] = {0: _with_0, 4: _with_4, 16: _with_16}
