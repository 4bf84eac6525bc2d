"""RBMs in NumPy's float64, small enough to enumerate. They share nothing with the program."""

from dataclasses import dataclass

import numpy as np


def states(units):
    """Every binary state, with state i spelling i from its lowest bit up."""
    return (np.arange(2**units)[:, None] >> np.arange(units) & 1).astype(float)


def sigmoid(x):
    return np.exp(-np.logaddexp(0, -x))


@dataclass
class Rbm:
    weight: np.ndarray
    visible_bias: np.ndarray
    hidden_bias: np.ndarray

    @classmethod
    def random(cls, visible, hidden, spread=1.0, seed=0):
        """With parameters that float32 holds exactly."""
        random = np.random.default_rng(seed)
        shapes = [(visible, hidden), visible, hidden]
        return cls(*(random.normal(0, spread, shape).astype(np.float32).astype(float) for shape in shapes))

    def flipped(self):
        return Rbm(self.weight.T, self.hidden_bias, self.visible_bias)

    def hidden_means(self, visible):
        return sigmoid(visible @ self.weight + self.hidden_bias)

    def free_energy(self, visible):
        return -(visible @ self.visible_bias) - np.logaddexp(0, visible @ self.weight + self.hidden_bias).sum(1)

    def log_z(self):
        if len(self.hidden_bias) < len(self.visible_bias):
            return self.flipped().log_z()
        return np.logaddexp.reduce(-self.free_energy(states(len(self.visible_bias))))

    def log_probability(self, visible):
        return -self.free_energy(visible) - self.log_z()

    def distribution(self):
        """The probability of each visible state."""
        return np.exp(self.log_probability(states(len(self.visible_bias))))

    def hidden_given_visible(self):
        """A row for each visible state, with the probability of each hidden state."""
        means, hidden = self.hidden_means(states(len(self.visible_bias))), states(len(self.hidden_bias))
        return np.exp(np.log(means) @ hidden.T + np.log1p(-means) @ (1 - hidden).T)

    def sweep(self):
        """The transition matrix of one Gibbs sweep, between visible states."""
        return self.hidden_given_visible() @ self.flipped().hidden_given_visible()

    def statistics(self, distribution):
        """The means of v h, v and h under a distribution over the visible states."""
        visible = states(len(self.visible_bias))
        hidden = self.hidden_means(visible)
        return (visible.T * distribution) @ hidden, distribution @ visible, distribution @ hidden


@dataclass
class GaussianRbm:
    """As the mixture that it is, with a Gaussian for each hidden state."""

    weight: np.ndarray
    mean: np.ndarray
    log_variance: np.ndarray
    hidden_bias: np.ndarray

    @classmethod
    def random(cls, visible, hidden, seed=0):
        random = np.random.default_rng(seed)
        shapes = [((visible, hidden), visible**-0.5), (visible, 1), (visible, 1), (hidden, 1)]
        return cls(*(random.normal(0, spread, shape).astype(np.float32).astype(float) for shape, spread in shapes))

    def centres(self):
        return self.mean + np.exp(self.log_variance / 2) * (states(len(self.hidden_bias)) @ self.weight.T)

    def log_masses(self):
        squares = (self.centres() ** 2 - self.mean**2) / np.exp(self.log_variance)
        volume = np.log(2 * np.pi) + self.log_variance
        return states(len(self.hidden_bias)) @ self.hidden_bias + (squares + volume).sum(1) / 2

    def log_z(self):
        return np.logaddexp.reduce(self.log_masses())

    def log_joint(self, rows):
        squares = (rows[:, None] - self.centres()) ** 2 / np.exp(self.log_variance)
        return self.log_masses() - self.log_z() - (squares + np.log(2 * np.pi) + self.log_variance).sum(2) / 2

    def log_density(self, rows):
        return np.logaddexp.reduce(self.log_joint(rows), axis=1)

    def hidden_means(self, rows):
        return np.exp(self.log_joint(rows) - self.log_density(rows)[:, None]) @ states(len(self.hidden_bias))

    def sample(self, count, seed):
        random = np.random.default_rng(seed)
        centres = random.choice(self.centres(), count, p=np.exp(self.log_masses() - self.log_z()))
        return random.normal(centres, np.exp(self.log_variance / 2))


def counts(rows):
    """How often each state occurs."""
    return np.bincount((rows @ 2 ** np.arange(rows.shape[1])).astype(int), minlength=2 ** rows.shape[1])


def misfit(rows, distribution):
    """Pearson's statistic, in standard deviations above its mean. Rare states are pooled."""
    seen, expected = counts(rows), distribution * len(rows)
    rare = expected < 10
    if rare.any():
        seen, expected = (np.append(each[~rare], each[rare].sum()) for each in (seen, expected))
    freedom = len(seen) - 1
    return (((seen - expected) ** 2 / expected).sum() - freedom) / np.sqrt(2 * freedom)
