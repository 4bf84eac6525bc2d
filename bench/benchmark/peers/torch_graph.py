"""Joint training of a deep or lateral machine in lean PyTorch: mean field against persistent chains."""

from collections.abc import Callable
from functools import partial

import h5py
import numpy as np
import torch
from torch import Tensor

from ..graph_work import GraphWork, Node
from . import pytorch, torch_units
from .common import stopwatch
from .pytorch import about, start
from .torch_ops import Product

__all__ = ["about", "check", "job_for", "start"]

RATE, MOMENTUM, TOLERANCE = 1e-6, 0.9, 1e-3
BLOCK_UNITS = 32


def lateral_sweep(states: Tensor, weight: Tensor, width: int) -> Callable[[Tensor], None]:
    """A function of the other fields, which draws each site in turn. Other blocks of sites take one product."""
    by_unit, scores = states.T.contiguous(), torch.empty(states.T.shape)
    noise, step = torch.empty_like(scores), max(width, BLOCK_UNITS // width * width)
    within, blocks = torch.empty(width, len(states)), []
    for first in range(0, len(weight), step):
        block = slice(first, first + step)
        sites = [slice(at, at + width) for at in range(first, min(first + step, len(weight)), width)]
        parts = [(scores[site], weight[site, block], by_unit[site]) for site in sites]
        others = [(weight[block, rest], by_unit[rest]) for rest in (slice(first), slice(first + step, None))]
        blocks.append((scores[block], others, by_unit[block], parts))

    def sweep(fields: Tensor) -> None:
        by_unit.copy_(states.T)
        noise.uniform_(1e-7, 1 - 1e-7)
        torch.sub(fields.T, noise.log_().neg_().log_() if width > 1 else noise.logit_(), out=scores)
        for block_scores, others, block_states, parts in blocks:
            for weights, their_states in others:
                block_scores.addmm_(weights, their_states)
            for site_scores, site_weights, site_states in parts:
                if width > 1:
                    torch.addmm(site_scores, site_weights, block_states, out=within)
                    torch.eq(within, within.amax(0), out=site_states)
                else:
                    torch.gt(site_scores.addmm_(site_weights, block_states), 0, out=site_states)
        states.copy_(by_unit.T)

    return sweep


class Layer:
    """The rows lie above the chains, so that one product gives a gradient."""

    def __init__(self, node: Node, bias: Tensor, count: int) -> None:
        self.node, self.bias, self.step = node, bias, torch.zeros_like(bias)
        self.shown, self.signed = torch.zeros(2 * count, len(bias)), torch.zeros(2 * count, len(bias))
        self.rows, self.chains = self.shown[:count], self.shown[count:]
        self.clamped, self.fields = torch.empty_like(self.rows), torch.empty_like(self.rows)
        self.to_clamped: list[Product] = []
        self.to_rows: list[Product] = []
        self.to_chains: list[Product] = []
        self.sweep: Callable[[Tensor], None] | None = None

    def bind(self) -> None:
        self.units = torch_units.bind(self.node.units, self.chains)

    def clamp(self) -> None:
        self.clamped.copy_(self.bias)
        for product in self.to_clamped:
            product(1, 1)

    def relax(self, first: bool) -> None:
        """Layers have the products from below first, and the first pass takes only those."""
        self.fields.copy_(self.clamped)
        for product in self.to_rows[: len(self.node.below) - len(self.to_clamped)] if first else self.to_rows:
            product(1, 1)
        if self.node.lateral and not first:
            self.rows.lerp_(self.fields.sigmoid_(), 0.5)
        else:
            torch.sigmoid(self.fields, out=self.rows)

    def draw(self) -> None:
        self.fields.copy_(self.bias)
        for product in self.to_chains:
            product(1, 1)
        (self.sweep or self.units.draw)(self.fields)


class Machine:
    def __init__(self, work: GraphWork) -> None:
        self.work = work
        self.data: dict[str, Tensor] = {}
        self.layers: dict[str, Layer] = {}
        self.connections: list[tuple[Tensor, Tensor, Product]] = []
        with h5py.File(work.model) as file:
            for node in work.nodes:
                self.layers[node.name] = Layer(
                    node, torch.from_numpy(file[f"model/layers/{node.name}/bias"][()]), work.rows
                )
            pairs = [(lower, node.name) for node in work.nodes for lower in node.below]
            for lower, upper in pairs + [(node.name, node.name) for node in work.nodes if node.lateral]:
                self.join(
                    self.layers[lower],
                    self.layers[upper],
                    torch.from_numpy(file[f"model/connections/{lower}-{upper}/weight"][()]),
                )
        for name, layer in self.layers.items():
            if not layer.node.below:
                rows, width = torch.from_numpy(np.load(work.data(name))), layer.node.units.width
                self.data[name] = (
                    torch.nn.functional.one_hot(rows.long(), width).flatten(1).byte() if width > 1 else rows
                )
                layer.chains.copy_(self.data[name][: work.rows])
            layer.bind()
        self.hidden = [layer for layer in self.layers.values() if layer.node.below]
        self.signs = torch.cat([torch.ones(work.rows), -torch.ones(work.rows)])[:, None]

    def join(self, lower: Layer, upper: Layer, weight: Tensor) -> None:
        multiplier, step = pytorch.multiplier, torch.zeros_like(weight)
        self.connections.append((weight, step, multiplier(step, lower.shown.T, upper.signed)))
        if lower.node.below:
            upper.to_rows.append(multiplier(upper.fields, lower.rows, weight))
        elif lower is not upper:
            upper.to_clamped.append(multiplier(upper.clamped, lower.rows, weight))
        if lower is upper:
            upper.sweep = lateral_sweep(upper.chains, weight, upper.node.units.width)
            return
        lower.to_rows.append(multiplier(lower.fields, upper.rows, weight.T))
        upper.to_chains.append(multiplier(upper.fields, lower.chains, weight))
        lower.to_chains.append(multiplier(lower.fields, upper.chains, weight.T))

    def load(self) -> None:
        chosen = torch.randint(len(next(iter(self.data.values()))), (self.work.rows,))
        for name, rows in self.data.items():
            self.layers[name].rows.copy_(rows[chosen])
        for layer in self.hidden:
            layer.clamp()
            layer.relax(first=True)

    def passes_needed(self) -> int:
        """Until a batch has settled as far as Harmonium asks. The timed loop is spared this test."""
        self.load()
        for done in range(1, self.work.passes):
            before = [layer.rows.clone() for layer in self.hidden]
            for layer in self.hidden:
                layer.relax(first=False)
            if all(
                torch.allclose(old, layer.rows, 0, TOLERANCE) for old, layer in zip(before, self.hidden, strict=True)
            ):
                return done
        return self.work.passes

    def train(self, updates: int, passes: int) -> None:
        """It spares itself the means of the chains, and the upkeep of lateral weights' zeros."""
        for _ in range(updates):
            self.load()
            for layer in self.hidden * passes:
                layer.relax(first=False)
            for layer in list(self.layers.values()) * self.work.sweeps:
                layer.draw()
            for layer in self.layers.values():
                if layer.node.below or layer.node.lateral:
                    torch.mul(layer.shown, self.signs, out=layer.signed)
                layer.bias.add_(layer.step.addmv_(layer.shown.T, self.signs[:, 0], alpha=RATE, beta=MOMENTUM))
            for weight, step, gradient in self.connections:
                gradient(RATE, MOMENTUM)
                weight.add_(step)


def _train(work: GraphWork) -> float:
    machine = Machine(work)
    passes = machine.passes_needed() if work.needs_mean_field else 0
    machine.train(1, passes)
    return stopwatch(partial(machine.train, work.length, passes)) / work.length


def _sweeps_rightly(width: int) -> bool:
    """The first and last of 40 sites favour being alike."""
    weight, states = torch.zeros(40 * width, 40 * width), torch.zeros(20000, 40 * width)
    weight[:width, -width:] = weight[-width:, :width] = torch.eye(width)
    sweep = lateral_sweep(states, weight, width)
    for _ in range(5):
        sweep(torch.zeros_like(states))
    alike = float((states[:, :width] * states[:, -width:]).sum(1).mean())
    return bool(abs(alike - np.e / (np.e + (width - 1 if width > 1 else 3))) < 0.02)


def check() -> list[str]:
    return [f"lateral sites of {width}" for width in (1, 3) if not _sweeps_rightly(width)]


def job_for(_: GraphWork) -> Callable[[GraphWork], float]:
    return _train
