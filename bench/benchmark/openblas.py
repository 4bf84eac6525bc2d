"""The system's OpenBLAS. Run as a program, it prints the speed of the kernel that its environment selects."""

import ctypes
import json
import time
from array import array
from collections.abc import Callable
from functools import cache

LIBRARY = "libopenblas.so.0"
ROW_MAJOR, AS_IS, TRANSPOSED = 101, 111, 112


@cache
def library() -> ctypes.CDLL:
    loaded = ctypes.CDLL(LIBRARY)
    loaded.openblas_get_corename.restype = loaded.openblas_get_config.restype = ctypes.c_char_p
    loaded.cblas_sgemm.restype = None
    return loaded


def bind_sgemm(
    sizes: tuple[int, int, int], addresses: tuple[int, int, int], transposed: tuple[bool, bool]
) -> Callable[[float, float], None]:
    """A function of (alpha, beta) that sets C = alpha A B + beta C, for dense A (m by k), B (k by n) and C."""
    m, n, k = sizes
    a, b, c = map(ctypes.c_void_p, addresses)
    turn_a, turn_b = (TRANSPOSED if flag else AS_IS for flag in transposed)
    stride_a, stride_b = m if transposed[0] else k, k if transposed[1] else n
    sgemm, real = library().cblas_sgemm, ctypes.c_float

    def multiply(alpha: float, beta: float) -> None:
        sgemm(ROW_MAJOR, turn_a, turn_b, m, n, k, real(alpha), a, stride_a, b, stride_b, real(beta), c, n)

    return multiply


def gflops() -> float:
    m, n, k = 128, 500, 784
    a, b, c = (array("f", [0.5]) * size for size in (m * k, k * n, m * n))
    multiply = bind_sgemm((m, n, k), (a.buffer_info()[0], b.buffer_info()[0], c.buffer_info()[0]), (False, False))
    times: list[float] = []
    while sum(times) < 0.2:
        start = time.perf_counter()
        multiply(1, 0)
        times.append(time.perf_counter() - start)
    return 2e-9 * m * n * k / min(times)


if __name__ == "__main__":
    version = library().openblas_get_config().decode().split()[1]
    print(json.dumps({"version": version, "kernel": library().openblas_get_corename().decode(), "gflops": gflops()}))
