"""Unit types in lean PyTorch. Each is bound to a tensor of states, and turns fields into means or draws in place."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ..work import Units
from .common import stopwatch
from .torch_ops import fastest_draw

Step = Callable[[Tensor], object]  # spoils the fields that it is given


class Bound(NamedTuple):
    find_means: Step  # for any number of rows
    draw: Step
    draw_from_means: Step | None = None  # where that is enough


def _fastest(states: Tensor, *draws: Step) -> Step:
    fields, kept = torch.randn_like(states), states.clone()

    def seconds(draw: Step) -> float:
        return min(stopwatch(lambda: draw(fields.normal_())) for _ in range(5))

    best = min(draws, key=seconds)
    states.copy_(kept)
    return best


def _filler(like: Tensor, normal: bool) -> Callable[[], Tensor]:
    """Of a tensor with fresh random numbers, by the faster of PyTorch and NumPy."""
    out, generator = torch.empty(like.shape), np.random.Generator(np.random.SFC64(1))
    by_numpy = generator.standard_normal if normal else generator.random
    ways: list[Callable[[], object]] = [
        out.normal_ if normal else out.uniform_,
        lambda: by_numpy(out=out.numpy(), dtype=np.float32),
    ]
    fill = min(ways, key=lambda way: min(stopwatch(way) for _ in range(5)))

    def filled() -> Tensor:
        fill()
        return out

    return filled


def _bernoulli(states: Tensor, _: int) -> Bound:
    draw = fastest_draw(states)
    return Bound(Tensor.sigmoid_, lambda fields: draw(fields.sigmoid_()), draw)


def _spin(states: Tensor, _: int) -> Bound:
    uniform, one = _filler(states, normal=False), torch.tensor(1.0)

    def from_means(means: Tensor) -> None:
        torch.copysign(one, torch.add(means, uniform().sub_(0.5), alpha=2, out=states), out=states)

    return Bound(Tensor.tanh_, lambda fields: from_means(fields.tanh_()), from_means)


def _binomial(states: Tensor, trials: int) -> Bound:
    counts, toss = torch.full_like(states, trials), torch.empty_like(states)
    draw_toss = fastest_draw(toss)

    def by_tosses(fields: Tensor) -> None:
        fields.sigmoid_()
        states.zero_()
        for _ in range(trials):
            draw_toss(fields)
            states.add_(toss)

    def by_inversion(fields: Tensor) -> None:
        probability = torch.neg(fields, out=toss).sigmoid_().pow_(trials)
        odds, rest = fields.exp_(), uniform()
        states.zero_()
        for k in range(trials):
            states.add_(torch.gt(rest.sub_(probability), 0, out=above))
            probability.mul_(odds).mul_((trials - k) / (k + 1))

    uniform, above = _filler(states, normal=False), torch.empty_like(states)
    draw = _fastest(states, by_tosses, by_inversion, lambda x: states.copy_(torch.binomial(counts, x.sigmoid_())))
    return Bound(lambda fields: fields.sigmoid_().mul_(trials), draw)


def _softmax(states: Tensor, size: int) -> Bound:
    sites = states.view(-1, size)
    uniform, each = _filler(sites[:, :1], normal=False), _filler(sites, normal=False)
    running = torch.ones(size, size).triu()

    def choose(chosen: Tensor) -> None:
        sites.zero_().scatter_(1, chosen.clamp_(max=size - 1), 1)

    def by_sums(sums: Tensor) -> None:
        choose(torch.searchsorted(sums, uniform().mul_(sums[:, -1:])))

    draw = _fastest(
        states,
        lambda fields: by_sums(fields.view_as(sites).exp_().cumsum_(1)),
        lambda fields: by_sums(fields.view_as(sites).exp_() @ running),
        lambda fields: choose(fields.view_as(sites).sub_(each().log_().neg_().log_()).argmax(1, keepdim=True)),
    )
    return Bound(lambda fields: fields.copy_(fields.view(-1, size).softmax(1).view_as(fields)), draw)


def _replicated(states: Tensor, _: int) -> Bound:
    """Each row keeps the length that it has now. One search serves the words of all rows."""
    lengths = states.sum(1, keepdim=True)
    row_of_word = torch.arange(len(states)).repeat_interleave(lengths.view(-1).long()).double()
    offsets, ones = torch.arange(len(states)).double()[:, None], torch.ones(len(row_of_word))
    uniform = _filler(ones, normal=False)

    def draw(fields: Tensor) -> None:
        sums = fields.softmax(1).cumsum_(1)
        found = torch.searchsorted((sums.div_(sums[:, -1:].clone()) + offsets).view(-1), row_of_word + uniform())
        states.zero_().view(-1).index_add_(0, found, ones)

    return Bound(lambda fields: fields.copy_(fields.softmax(1)).mul_(lengths), draw)


def _gaussian(states: Tensor, _: int) -> Bound:
    normal = _filler(states, normal=True)

    def draw(fields: Tensor) -> None:
        torch.add(fields, normal(), out=states)

    return Bound(lambda _: None, draw, draw)


def _nrelu(states: Tensor, _: int) -> Bound:
    """Its means are the usual shortcut, max(0, field)."""
    normal = _filler(states, normal=True)

    def draw(fields: Tensor) -> None:
        torch.addcmul(fields, torch.sigmoid(fields, out=states).sqrt_(), normal(), out=states).relu_()

    return Bound(Tensor.relu_, draw)


def _twice_the_mass(fields: Tensor) -> Tensor:
    """Of a normal with this mean, above 0."""
    return torch.erfc(fields * -math.sqrt(0.5))


def _half_draws(fields: Tensor, twice_the_mass: Tensor, uniform: Tensor, out: Tensor) -> Tensor:
    """By inversion, which fails in the far tail, as it does in the peers' own libraries."""
    inverse = twice_the_mass.mul_(uniform).sub_(1).clamp_(-1 + 1e-7, 1 - 1e-7).erfinv_()
    return torch.sub(fields, inverse, alpha=math.sqrt(2), out=out).relu_()


def _density(fields: Tensor) -> Tensor:
    return fields.square().mul_(-0.5).exp_().mul_(math.sqrt(2 / math.pi))


def _relu(states: Tensor, _: int) -> Bound:
    uniform = _filler(states, normal=False)
    return Bound(
        lambda fields: fields.addcdiv_(_density(fields), _twice_the_mass(fields).clamp_(min=1e-30)),
        lambda fields: _half_draws(fields, _twice_the_mass(fields), uniform(), states),
    )


def _drelu(states: Tensor, _: int) -> Bound:
    """With a fixed threshold of 1 and equal curvatures, which spares it the further statistics."""
    uniform, side = _filler(states, normal=False), _filler(states, normal=False)

    def halves(fields: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Each half's mass, over the density of the half above."""
        above, below = _twice_the_mass(fields - 1), _twice_the_mass(-1 - fields)
        return above, below, (fields * 2).exp_().mul_(below).add_(above)

    def find_means(fields: Tensor) -> None:
        above, _, total = halves(fields)
        fields.add_(1).addcdiv_(above, total, value=-2)

    def draw(fields: Tensor) -> None:
        above, below, total = halves(fields)
        is_above = side().mul_(total) < above
        signs = is_above * 2.0 - 1
        _half_draws(fields.mul_(signs).sub_(1), above.where(is_above, below), uniform(), states).mul_(signs)

    return Bound(find_means, draw)


TYPES: dict[str, Callable[[Tensor, int], Bound]] = {
    "bernoulli": _bernoulli,
    "spin": _spin,
    "binomial": _binomial,
    "softmax": _softmax,
    "replicated_softmax": _replicated,
    "gaussian": _gaussian,
    "nrelu": _nrelu,
    "relu": _relu,
    "drelu": _drelu,
}


def bind(units: Units, states: Tensor) -> Bound:
    return TYPES[units.name](states, units.states)


def draws_fit_means(name: str) -> bool:
    fields = torch.tensor([-1.5, -0.5, 0.3, 1.0, 2.0, 0.0]).repeat(20000, 1)
    if name == "nrelu":
        fields += 5  # where its shortcut holds
    states, means = torch.ones_like(fields), fields.clone()
    bound = bind(Units(name, 3), states)
    bound.find_means(means)
    bound.draw(fields)
    return bool(torch.allclose(states.mean(0), means[0], atol=0.04))
