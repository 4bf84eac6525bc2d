"""Parallel tempering of a binary RBM's chains in lean PyTorch. Temperatures are swapped, not states."""

import torch
from torch import Tensor

from .torch_ops import Multiplier, fastest_draw


class Ladders:
    """Their base is the visible biases alone, and swaps go by the joint energy, which the sweep's fields give."""

    def __init__(
        self, multiplier: Multiplier, parameters: tuple[Tensor, Tensor, Tensor], count: int, rungs: int
    ) -> None:
        weight, self.visible_bias, self.hidden_bias = parameters
        self.visible, self.hidden = torch.zeros(count * rungs, len(weight)), torch.zeros(count * rungs, weight.shape[1])
        self.visible_fields, self.hidden_fields = torch.empty_like(self.visible), torch.empty_like(self.hidden)
        self.means, self.energies = torch.empty_like(self.hidden), torch.empty(count * rungs)
        self.up = multiplier(self.hidden_fields, self.visible, weight)
        self.down = multiplier(self.visible_fields, self.hidden, weight.T)
        self.draw_visible, self.draw_hidden = fastest_draw(self.visible), fastest_draw(self.hidden)
        self.ladder = torch.linspace(1, 0, rungs)
        self.replicas = torch.arange(count * rungs).view(count, rungs)  # by ladder and rung
        self.betas, self.rounds = self.ladder.repeat(count)[:, None], 0

    def sweep(self) -> None:
        self.down(1, 0)
        fields = torch.addcmul(self.visible_bias, self.visible_fields, self.betas, out=self.visible_fields)
        self.draw_visible(fields.sigmoid_())
        self.hidden_fields.copy_(self.hidden_bias)
        self.up(1, 1)
        self.draw_hidden(torch.mul(self.hidden_fields, self.betas, out=self.means).sigmoid_())

    def swap(self) -> None:
        self.rounds += 1
        colder, hotter = slice(self.rounds % 2, -1, 2), slice(self.rounds % 2 + 1, None, 2)
        torch.sum(self.hidden_fields.mul_(self.hidden), 1, out=self.energies)
        cold, hot = self.replicas[:, colder], self.replicas[:, hotter]
        gains = (self.energies[hot] - self.energies[cold]).mul_(self.ladder[colder] - self.ladder[hotter])
        swaps = torch.rand_like(gains).log_() < gains
        self.replicas[:, colder], self.replicas[:, hotter] = hot.where(swaps, cold), cold.where(swaps, hot)
        self.betas[self.replicas, 0] = self.ladder

    def advance(self, sweeps: int, coldest: Tensor) -> None:
        """Leaves the visible states at the model itself in `coldest`."""
        for _ in range(sweeps):
            self.sweep()
        self.swap()
        torch.index_select(self.visible, 0, self.replicas[:, 0], out=coldest)
