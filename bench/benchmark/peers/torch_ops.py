"""PyTorch's building blocks, bound to preallocated tensors: products, draws and sums of softplus."""

import math
from collections.abc import Callable
from functools import cache

import numpy as np
import torch
from torch import Tensor

from .. import openblas
from .common import stopwatch

Product = Callable[[float, float], object]  # of (alpha, beta): out = alpha left right + beta out
Multiplier = Callable[[Tensor, Tensor, Tensor], Product]
Draw = Callable[[Tensor], object]  # of probabilities: fills its tensor with 0 and 1
Drawer = Callable[[Tensor], Draw]

FACTORS = 125  # a product of this many numbers from 1/2 to 1 is a normal float32


def own_product(out: Tensor, left: Tensor, right: Tensor) -> Product:
    return lambda alpha, beta: out.addmm_(left, right, alpha=alpha, beta=beta)


def openblas_product(out: Tensor, left: Tensor, right: Tensor) -> Product:
    """The caller keeps the tensors alive."""
    assert out.is_contiguous()
    assert all(side.is_contiguous() or side.T.is_contiguous() for side in (left, right))
    return openblas.bind_sgemm(
        (out.shape[0], out.shape[1], left.shape[1]),
        (left.data_ptr(), right.data_ptr(), out.data_ptr()),
        (not left.is_contiguous(), not right.is_contiguous()),
    )


def _by_bernoulli(out: Tensor) -> Draw:
    return lambda means: torch.bernoulli(means, out=out)


def _by_uniform(out: Tensor) -> Draw:
    return lambda means: out.uniform_().lt_(means)


def _by_numpy(out: Tensor) -> Draw:
    generator, view = np.random.Generator(np.random.SFC64(1)), out.numpy()

    def draw(means: Tensor) -> None:
        generator.random(out=view, dtype=np.float32)
        out.lt_(means)

    return draw


def _by_half_words(out: Tensor) -> Draw:
    """Two draws from each 64-bit integer."""
    words, middle = torch.empty((out.numel() + 1) // 2, dtype=torch.int64), torch.tensor(0.5)
    halves = words.view(torch.int32)[: out.numel()].view_as(out)

    def draw(means: Tensor) -> None:
        words.random_(-(2**63), None)
        torch.add(middle, out.copy_(halves), alpha=2**-32, out=out).lt_(means)

    return draw


# Each has at least 24 random bits for a draw, as Harmonium does.
DRAWERS: tuple[Drawer, ...] = (_by_bernoulli, _by_uniform, _by_numpy, _by_half_words)


@cache
def _fastest_drawer(shape: torch.Size) -> Drawer:
    means = torch.rand(shape)

    def seconds(drawer: Drawer) -> float:
        draw = drawer(torch.empty(shape))
        return min(stopwatch(lambda: draw(means)) for _ in range(10))

    return min(DRAWERS, key=seconds)


def fastest_draw(out: Tensor) -> Draw:
    return _fastest_drawer(out.shape)(out)


def softplus_sums(fields: Tensor) -> Tensor:
    """Each row's sum of log(1 + e^x), as max(x, 0) - log sigmoid |x| with one log for many units. Spoils `fields`."""
    sums = fields.sum(1)
    sums.add_(fields.abs_().sum(1)).mul_(0.5)
    for group in fields.sigmoid_().tensor_split(math.ceil(fields.shape[1] / FACTORS), 1):
        sums.sub_(group.prod(1).log_())
    return sums
