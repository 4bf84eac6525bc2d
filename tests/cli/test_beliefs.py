"""Belief networks, held to the table of their probabilities."""

import numpy as np
import pytest
from graphs import WORDS, Graph, Layer, chain, each_row
from scipy.special import logsumexp, softmax

LAYERS = {
    "bits": chain("bernoulli", "bernoulli", "bernoulli", sites=3),
    "mixed": chain("spin", "binomial", "softmax", "spin", "bernoulli"),
    "real": chain("gaussian", "relu", "bernoulli", sites=1),
    "branching": {
        "image": Layer("gaussian", 1),
        "text": Layer("replicated_softmax", 1),
        "label": Layer("softmax", 1),
        "image1": Layer("bernoulli", 2, ("image",)),
        "text1": Layer("bernoulli", 2, ("text",)),
        "top": Layer("spin", 2, ("image1", "text1", "label")),
    },
    "counts on top": {
        "tags": Layer("bernoulli", 2),
        "text": Layer("replicated_softmax", 1),
        "tags1": Layer("bernoulli", 2, ("tags",)),
        "top": Layer("bernoulli", 2, ("tags1", "text")),
    },
}
every_network = pytest.mark.parametrize("layers", LAYERS.values(), ids=LAYERS)


class Network:
    def __init__(self, work, layers):
        """Also writes it as the finished run."""
        self.graph = graph = Graph(layers).randomised(0.7)
        *self.rest, self.top = layers
        self.middle = [name for name in self.rest if layers[name].below]
        self.upward = {name: np.linspace(-0.5, 0.25, layers[name].size) for name in self.middle}
        self.upward[self.top] = graph.parameters[f"layers/{self.top}/bias"]
        self.rows = graph.some_rows(3)
        graph.write_job(work, {name: np.repeat(values, 400, 0) for name, values in self.rows.items()})
        work.save(**{f"{name}-up": self.upward[name] for name in self.middle})
        biases = [f"model.fusion.{i}.init.bias_up={name}-up.npy" for i, name in enumerate(self.middle)]
        work.run("train", "job.yaml", "model.kind=dbn", *biases)

    def fields(self, name, values, up):
        graph = self.graph
        fields = list(graph.bias_scale(name) * self.upward[name] if up else graph.parameters[f"layers/{name}/bias"])
        for lower, upper in graph.connections:
            weight = graph.parameters[f"connections/{lower}-{upper}/weight"]
            if name == (upper if up else lower):
                for (i, j), each in np.ndenumerate(weight if up else weight.T):
                    fields[j] = fields[j] + each * values[lower if up else upper][i]
        return fields

    def log_conditional(self, name, values, up):
        """Without the layer's measure."""
        layer, fields = self.graph.layers[name], self.fields(name, values, up)
        states, logs = layer.states()
        total = sum(x * field for x, field in zip(values[name], fields, strict=True))
        for at in range(0, layer.size, layer.width):
            site = np.stack(np.broadcast_arrays(*fields[at : at + layer.width]), -1)
            total = total - logsumexp(site @ states.T + logs, -1)
        return total

    def log_joint(self, given):
        graph = self.graph
        values, total = graph.tables(given)
        total = total - sum(
            np.square(given[name]).sum() / 2 for name in given if graph.layers[name].units == "gaussian"
        )
        total = total + sum(x * f for x, f in zip(values[self.top], self.fields(self.top, values, True), strict=True))
        for name in self.rest:
            if name in graph.layers[self.top].below:
                total = total + sum(
                    b * x for b, x in zip(graph.parameters[f"layers/{name}/bias"], values[name], strict=True)
                )
            else:
                total = total + self.log_conditional(name, values, False)
        return values, total

    def bound_and_truth(self, row):
        values, logs = self.log_joint(row)
        logs = logs - logsumexp(self.log_joint({})[1])
        logs = logsumexp(logs, tuple(range(-self.graph.layers[self.top].sites, 0)), keepdims=True)
        measure = self.graph.tables({**row, self.top: np.zeros(2)})[1].reshape(logs.shape)
        recognised = measure + sum(self.log_conditional(name, values, True) for name in self.middle)
        return (np.exp(recognised) * (logs - recognised)).sum(), logsumexp(logs)

    def means(self, name, given):
        values, logs = self.log_joint(given)
        return np.array([(softmax(logs) * x).sum() for x in values[name]])


@every_network
def test_the_bound_is_the_variational_one(work, layers):
    network = Network(work, layers)
    bounds, truths = np.transpose([network.bound_and_truth(row) for row in each_row(network.rows)])
    assert (bounds < truths).all()
    scores = work.array("score", "run", "--split", "train")[:, 1].reshape(3, -1)
    np.testing.assert_allclose(scores.mean(1), bounds, atol=4.5 * scores.std(1).max() / 20)
    for options in [], ["--steps", 300]:
        found = work.result("evaluate", "run", *options)["log_likelihood"]
        assert found["is_bound"]
        assert found["value"] == pytest.approx(scores.mean(), abs=0.03 if options else 1e-5)


@every_network
def test_samples_are_ancestral(work, layers):
    network = Network(work, layers)
    for name in network.graph.inputs:
        samples = work.array("sample", "run", "-n", 4096, "--sweeps", 40, "--layer", name)
        values = (np.eye(3)[samples.astype(int)] if layers[name].units == "softmax" else samples).reshape(4096, -1)
        np.testing.assert_allclose(values.mean(0), network.means(name, {}), atol=4.5 * values.std(0).max() / 64)
        assert layers[name].units != "replicated_softmax" or (values.sum(1) == WORDS).all()


@every_network
def test_features_are_means_passed_upward(work, layers):
    network = Network(work, layers)
    values = {name: list(rows.T) for name, rows in network.rows.items()}
    for name in [*network.middle, network.top]:
        states, logs = layers[name].states()
        fields = np.transpose(network.fields(name, values, True)).reshape(3, layers[name].sites, -1)
        values[name] = list((softmax(fields @ states.T + logs, -1) @ states).reshape(3, -1).T)
        found = work.array("infer", "run", "--split", "train", "--layer", name)[::400].reshape(3, -1)
        np.testing.assert_allclose(found, np.transpose(values[name]), atol=1e-5)


def test_a_pathway_that_is_left_out_comes_down_from_the_top(work):
    network = Network(work, LAYERS["branching"])
    work.save(label=np.full(100, 2))
    for name in "image", "image1", "text":
        expected = network.means(name, {"label": np.eye(3)[2]})
        means = work.array("infer", "run", "--data", "label=label.npy", "--layer", name)
        np.testing.assert_allclose(means.mean(0), expected, atol=0.02)
        samples = work.array("sample", "run", "--data", "label=label.npy", "--layer", name, "-n", 40, "--sweeps", 20)
        np.testing.assert_allclose(samples.mean(0), expected, atol=4.5 * samples.std(0).max() / 63)


def test_a_hidden_layer_generates_only_what_is_beneath_it(work):
    network = Network(work, LAYERS["mixed"])
    work.save(given=np.tile([1, -1], (50, 1)))
    expected = network.means("v", {"f": np.array([1.0, -1])})
    np.testing.assert_allclose(work.array("infer", "run", "--data", "f=given.npy").mean(0), expected, atol=0.02)
    assert "downward" in work.refusal("infer", "run", "--data", "f=given.npy", "--layer", "e", "-o", "top.npy")
