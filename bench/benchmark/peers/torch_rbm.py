"""An RBM in lean PyTorch: float32, no autograd, and in place on tensors allocated once.
It trains with any units; the rest is for binary ones."""

import math
from collections.abc import Callable, Iterator

import torch
from torch import Tensor

from ..work import BINARY, Family, Units, Work
from . import torch_units
from .common import Array, Rbm, all_states, log_odds
from .torch_ops import Multiplier, fastest_draw, softplus_sums
from .torch_tempering import Ladders

RATE, MOMENTUM = 0.003, 0.9
BLOCK_ROWS = 512  # enough to repay the packing of the weights, and few enough to stay in cache
TABLE_UNITS = 11


class Layer:
    """The fields and states of one side, given a tensor of the other side's states."""

    def __init__(
        self, multiplier: Multiplier, given: Tensor, weight: Tensor, bias: Tensor, states: Tensor, units: Units
    ) -> None:
        self.given, self.weight, self.bias, self.states = given, weight, bias, states
        self.fields = torch.empty_like(states)
        self.product, self.draw = multiplier(self.fields, given, weight), fastest_draw(states)
        self.units = torch_units.bind(units, states)

    def find_fields(self) -> Tensor:
        self.fields.copy_(self.bias)
        self.product(1, 1)
        return self.fields

    def sample(self) -> None:
        self.units.draw(self.find_fields())


def _chains(multiplier: Multiplier, model: Rbm, visible: Tensor, family: Family = BINARY) -> tuple[Layer, Layer]:
    weight, visible_bias, hidden_bias = map(torch.from_numpy, model)
    hidden = torch.zeros(len(visible), len(hidden_bias))
    return (
        Layer(multiplier, visible, weight, hidden_bias, hidden, family.hidden),
        Layer(multiplier, hidden, weight.T, visible_bias, visible, family.visible),
    )


def _shuffled(rows: int, batch: int) -> Iterator[Tensor]:
    while True:
        yield from torch.randperm(rows)[: rows - rows % batch].view(-1, batch)


def trainer(multiplier: Multiplier, data: Array, work: Work) -> tuple[Rbm, Callable[[int], None]]:
    """PCD or tempering by momentum SGD: the model, and a function that makes some updates to it. The hidden biases of
    a replicated softmax are not scaled, which spares it a step."""
    family, hidden, batch, sweeps = work.family, work.hidden, work.rows, work.sweeps
    if family.visible.width > 1:
        data = (
            torch.nn.functional.one_hot(torch.from_numpy(data).long(), family.visible.width).flatten(1).byte().numpy()
        )
    rows, visible = torch.from_numpy(data), data.shape[1]
    sizes = [visible * hidden, visible, hidden]
    parameters, velocity = torch.zeros(sum(sizes)), torch.zeros(sum(sizes))
    weight, visible_bias, hidden_bias = parameters.split_with_sizes(sizes)
    weight_step, visible_step, hidden_step = velocity.split_with_sizes(sizes)
    weight = weight.view(visible, hidden).normal_(0, 0.01)
    if family == BINARY:
        visible_bias.copy_(torch.from_numpy(log_odds(data[:1000].mean(0))))
    model = Rbm(weight.numpy(), visible_bias.numpy(), hidden_bias.numpy())

    # The batch lies above the chains, so that both phases share one upward product and one for the gradient.
    states, means = torch.zeros(2 * batch, visible), torch.empty(2 * batch, hidden)
    batch_states, chain_states, chain_means = states[:batch], states[batch:], means[batch:]
    chain_states.copy_(rows[torch.randperm(len(rows))[:batch]])
    up, down = _chains(multiplier, model, chain_states, family)
    tensors = (weight, visible_bias, hidden_bias)
    ladders = Ladders(multiplier, tensors, batch, work.temperatures) if work.temperatures else None
    both_up, gradient = multiplier(means, states, weight), multiplier(weight_step.view_as(weight), states.T, means)
    ones = torch.ones(2 * batch)
    signs = torch.cat([ones[:batch], -ones[batch:]])
    gathered = batch_states if rows.dtype == torch.float32 else torch.empty(batch, visible, dtype=rows.dtype)
    batches, step = _shuffled(len(rows), batch), RATE / batch / (1 if family == BINARY else 30)
    states_by_unit, means_by_unit = states.T, means.T

    def advance() -> None:
        if ladders:
            ladders.advance(sweeps, chain_states)
            return
        down.sample()
        for _ in range(sweeps - 1):
            up.sample()
            down.sample()

    def train(updates: int) -> None:
        for _ in range(updates):
            batch_states.copy_(torch.index_select(rows, 0, next(batches), out=gathered))
            advance()
            means.copy_(hidden_bias)
            both_up(1, 1)
            if not up.units.draw_from_means:
                up.units.draw(up.fields.copy_(chain_means))
            up.units.find_means(means)
            if up.units.draw_from_means and not ladders:
                up.units.draw_from_means(chain_means)
            chain_means.neg_()
            gradient(step, MOMENTUM)
            visible_step.addmv_(states_by_unit, signs, alpha=step, beta=MOMENTUM)
            hidden_step.addmv_(means_by_unit, ones, alpha=step, beta=MOMENTUM)
            parameters.add_(velocity)

    return model, train


def annealer(multiplier: Multiplier, model: Rbm, base_bias: Array, chains: int) -> Callable[[int], float]:
    """A function from a number of steps to log Z, by AIS from independent visible units with these biases."""
    up, down = _chains(multiplier, model, torch.empty(chains, len(base_bias)))
    base, one = torch.from_numpy(base_bias), torch.tensor(1.0)
    gap, bias, means = down.bias - base, torch.empty_like(base), torch.empty_like(up.fields)
    base_log_z = float(torch.nn.functional.softplus(base).sum()) + len(up.bias) * math.log(2)

    def anneal(steps: int) -> float:
        log_weights, rise = torch.zeros(chains), 1 / steps
        down.draw(down.fields.copy_(base).sigmoid_())
        for step in range(1, steps + 1):
            beta, fields = step / steps, up.find_fields()
            up.draw(torch.mul(fields, beta, out=means).sigmoid_())
            # A unit's last normaliser over its present one is 1 + p (e^(-rise x) - 1): no softplus is needed.
            ratios = torch.lerp(one, fields.mul_(-rise / math.log(2)).exp2_(), means, out=fields)
            log_weights.sub_(ratios.prod(1).log_()).addmv_(down.states, gap, alpha=rise)
            down.fields.copy_(torch.add(base, gap, alpha=beta, out=bias))
            down.product(beta, 1)
            down.draw(down.fields.sigmoid_())
        return base_log_z + float(log_weights.logsumexp(0)) - math.log(chains)

    return anneal


def sampler(multiplier: Multiplier, model: Rbm) -> Callable[[int, int], Iterator[Tensor]]:
    """A function from a count and a number of sweeps to blocks of samples, each from its own chain."""
    up, down = _chains(multiplier, model, torch.empty(BLOCK_ROWS, len(model.weight)))

    def sample(count: int, sweeps: int) -> Iterator[Tensor]:
        for first in range(0, count, BLOCK_ROWS):
            down.draw(down.fields.copy_(down.bias).sigmoid_())
            for _ in range(sweeps):
                up.sample()
                down.sample()
            yield down.states[: count - first]

    return sample


def _blocks(multiplier: Multiplier, model: Rbm, data: Array) -> Iterator[tuple[Tensor, Tensor]]:
    """Blocks of rows, with their hidden fields."""
    weight, bias = torch.from_numpy(model.weight), torch.from_numpy(model.hidden_bias)
    all_rows, all_fields = torch.empty(BLOCK_ROWS, len(weight)), torch.empty(BLOCK_ROWS, len(bias))
    for block in torch.from_numpy(data).tensor_split(math.ceil(len(data) / BLOCK_ROWS)):
        rows = block if block.dtype == torch.float32 else all_rows[: len(block)].copy_(block)
        fields = all_fields[: len(block)].copy_(bias)
        multiplier(fields, rows, weight)(1, 1)
        yield rows, fields


def hidden_means(multiplier: Multiplier, model: Rbm, data: Array) -> Iterator[Tensor]:
    return (fields.sigmoid_() for _, fields in _blocks(multiplier, model, data))


def free_energies(multiplier: Multiplier, model: Rbm, data: Array) -> Iterator[Tensor]:
    bias = torch.from_numpy(model.visible_bias)
    return (softplus_sums(fields).addmv_(rows, bias).neg_() for rows, fields in _blocks(multiplier, model, data))


def exact_log_z(model: Rbm) -> float:
    """Sums over hidden states. Their fields are a table for the first units plus a row for the rest: no product."""
    weight, visible_bias, hidden_bias = map(torch.from_numpy, model)
    split = min(TABLE_UNITS, len(hidden_bias))
    low, high = (torch.from_numpy(all_states(units)).float() for units in (split, len(hidden_bias) - split))
    table, own_terms = torch.addmm(visible_bias, low, weight[:, :split].T), low @ hidden_bias[:split]
    fields = torch.empty_like(table)
    sums = [
        softplus_sums(torch.add(table, row, out=fields)).add_(own_terms).logsumexp(0)
        for row in high @ weight[:, split:].T
    ]
    return float(torch.stack(sums).addmv_(high, hidden_bias[split:]).logsumexp(0))
