"""Small graphs of any layers, and their mathematics from a table of the energy with one axis for each site."""

import itertools
import math
from dataclasses import dataclass, field

import numpy as np
import yaml
from scipy.special import logsumexp, softmax

WORDS = 3  # in the vocabulary, and in each document


@dataclass
class Layer:
    units: str
    sites: int
    below: tuple = ()
    lateral: bool = False

    def states(self):
        """A site's values by state, and the log of each one's measure and own weight, without the bias."""
        if self.units in ("bernoulli", "spin"):
            return np.array([[-1.0 if self.units == "spin" else 0], [1]]), np.zeros(2)
        if self.units == "softmax":
            return np.eye(3), np.zeros(3)
        if self.units == "binomial":
            return np.arange(4.0)[:, None], np.log([1, 3, 3, 1])
        if self.units == "replicated_softmax":
            counts = [each for each in itertools.product(range(WORDS + 1), repeat=WORDS) if sum(each) == WORDS]
            orders = [math.factorial(WORDS) / math.prod(map(math.factorial, each)) for each in counts]
            return np.array(counts, float), np.log(orders)
        if self.units == "gaussian":
            nodes, weights = np.polynomial.hermite_e.hermegauss(16)
            return nodes[:, None], np.log(weights)
        assert self.units == "relu"
        nodes, weights = np.polynomial.legendre.leggauss(18)
        nodes = 4 * (nodes + 1)
        return nodes[:, None], np.log(4 * weights) - nodes**2 / 2

    @property
    def width(self):
        return self.states()[0].shape[1]

    @property
    def size(self):
        return self.sites * self.width

    def keys(self):
        extra = {"softmax": {"states": 3}, "binomial": {"trials": 3}}.get(self.units, {})
        return {"units": self.units, "lateral": self.lateral, **extra}


@dataclass
class Graph:
    """Layers by name, inputs first. Parameters are named as in a model's file."""

    layers: dict
    parameters: dict = field(default_factory=dict)

    @property
    def inputs(self):
        return [name for name, layer in self.layers.items() if not layer.below]

    @property
    def connections(self):
        return [(lower, name) for name, layer in self.layers.items() for lower in layer.below + (name,) * layer.lateral]

    def randomised(self, spread, seed=0):
        random, parameters = np.random.default_rng(seed), {}
        for name, layer in self.layers.items():
            parameters[f"layers/{name}/bias"] = random.uniform(-0.5, 0.5, layer.size)
        for lower, upper in self.connections:
            shape = self.layers[lower].size, self.layers[upper].size
            weight = random.uniform(spread / 2, spread, shape) * random.choice([-1, 1], shape)
            if lower == upper:
                site = np.arange(len(weight)) // self.layers[lower].width
                weight = np.where(site[:, None] < site, weight, 0)
                weight += weight.T
            parameters[f"connections/{lower}-{upper}/weight"] = weight
        return Graph(self.layers, {name: values.astype("f4").astype(float) for name, values in parameters.items()})

    def bias_scale(self, name):
        return (
            WORDS if any(self.layers[lower].units == "replicated_softmax" for lower in self.layers[name].below) else 1
        )

    def tables(self, given):
        """By layer: its units' values over the axes, as a list; and the log measure of the sites that are not given."""
        count = sum(layer.sites for name, layer in self.layers.items() if name not in given)
        values, measure, axes = {}, 0, iter(range(count))
        for name, layer in self.layers.items():
            values[name] = list(given.get(name, []))
            for _ in range(0 if name in given else layer.sites):
                axis = next(axes)
                shape = [-1 if each == axis else 1 for each in range(count)]
                states, logs = layer.states()
                values[name] += [column.reshape(shape) for column in states.T]
                measure = measure + logs.reshape(shape)
        return values, measure

    def log_weights(self, given):
        """The values, minus the energy of every state of the other layers, and the part of that which is measure."""
        values, measure = self.tables(given)
        total = measure + np.zeros(())
        for name, layer in self.layers.items():
            bias = self.parameters[f"layers/{name}/bias"]
            total = total + self.bias_scale(name) * sum(b * x for b, x in zip(bias, values[name], strict=True))
            if layer.units in ("gaussian", "relu"):
                total = total - (bias @ bias + np.square(given.get(name, 0)).sum()) / 2
            if layer.units == "binomial" and name in given:
                total = total + layer.states()[1][given[name].astype(int)].sum()
        for lower, upper in self.connections:
            for (i, j), weight in np.ndenumerate(self.parameters[f"connections/{lower}-{upper}/weight"]):
                total = total + weight * values[lower][i] * values[upper][j] / (2 if lower == upper else 1)
        return values, total

    def log_sum(self, given=None):
        return logsumexp(self.log_weights(given or {})[1])

    def moments(self, values, probabilities):
        """The means of what each parameter multiplies, by its name."""
        found = {
            f"layers/{name}/bias": np.array([(probabilities * x).sum() for x in values[name]]) for name in self.layers
        }
        for lower, upper in self.connections:
            pairs = np.array([[(probabilities * x * y).sum() for y in values[upper]] for x in values[lower]])
            site = np.arange(len(pairs)) // self.layers[lower].width
            found[f"connections/{lower}-{upper}/weight"] = pairs * (site[:, None] != site if lower == upper else 1)
        return found

    def exact(self, given=None):
        values, logs = self.log_weights(given or {})
        return self.moments(values, softmax(logs))

    def mean_field(self, given):
        """The bound and the moments of the best product of the sites' distributions, by coordinate ascent."""
        values, logs = self.log_weights(given)
        axes = range(logs.ndim)
        sites = [
            np.full([size if each == axis else 1 for each in axes], 1 / size) for axis, size in enumerate(logs.shape)
        ]
        for axis in list(axes) * 40:
            others = math.prod(sites[:axis] + sites[axis + 1 :])
            sites[axis] = softmax((others * logs).sum(tuple(set(axes) - {axis}), keepdims=True))
        entropy = -sum((site * np.log(site)).sum() for site in sites)
        return (math.prod(sites) * logs).sum() + entropy, self.moments(values, math.prod(sites))

    def some_rows(self, count, seed=0):
        """By input, rows of its units' values."""
        random, rows = np.random.default_rng(seed), {}
        for name in self.inputs:
            layer = self.layers[name]
            states = layer.states()[0]
            rows[name] = states[random.integers(len(states), size=(count, layer.sites))].reshape(count, -1)
            if layer.units == "gaussian":
                rows[name] = random.normal(size=rows[name].shape).astype("f4").astype(float)
        return rows

    def as_data(self, name, rows):
        layer = self.layers[name]
        return rows.reshape(len(rows), -1, 3).argmax(2) if layer.units == "softmax" else rows

    def write_job(self, work, rows, **keys):
        """Writes job.yaml, which starts from the parameters and has the rows to train on."""

        def saved(name, values):
            work.save(**{name: values})
            return f"{name}.npy"

        def weight(lower, upper):
            return saved(f"{lower}-{upper}", self.parameters[f"connections/{lower}-{upper}/weight"])

        model = {"pathways": {}, "fusion": []}
        for name, layer in self.layers.items():
            init = {"bias": saved(f"{name}-bias", self.parameters[f"layers/{name}/bias"])}
            if layer.lateral:
                init["lateral"] = weight(name, name)
            if layer.below:
                init["weight"] = {lower: weight(lower, name) for lower in layer.below}
                model["fusion"].append(
                    {"name": name, "size": layer.sites, "from": list(layer.below), "init": init, **layer.keys()}
                )
                continue
            if layer.units == "gaussian":
                init["log_variance"] = saved("zeros", np.zeros(layer.size))
            model["pathways"][name] = {"input": {"init": init, **layer.keys()}}
        data = {"train": {name: saved(name, self.as_data(name, values)) for name, values in rows.items()}}
        job = {"output": "run", "model": model, "data": data, "stages": [], **keys}
        (work / "job.yaml").write_text(yaml.safe_dump(job, sort_keys=False))


def chain(*units, sites=2):
    names = ["v", "h", "g", "f", "e"]
    return {names[i]: Layer(each, sites, (names[i - 1],) if i else ()) for i, each in enumerate(units)}


def each_row(rows):
    return [dict(zip(rows, values, strict=True)) for values in zip(*rows.values(), strict=True)]
