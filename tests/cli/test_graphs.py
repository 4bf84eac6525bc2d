"""Lateral connections and graphs of several hidden layers, held to the table of their energy."""

import numpy as np
import pytest
from graphs import Graph, Layer, chain, each_row
from support import STOPPED, datasets

BITS, SPINS = "bernoulli", "spin"


LAYERS = {
    "visible bits": ({"v": Layer(BITS, 10, lateral=True)}, 0.7),
    "visible spins": ({"v": Layer(SPINS, 5, lateral=True)}, 0.5),
    "potts": ({"v": Layer("softmax", 6, lateral=True)}, 0.5),
    "lateral input": ({"v": Layer(SPINS, 4, lateral=True), "h": Layer("relu", 1, ("v",))}, 0.4),
    "lateral hidden": ({"v": Layer("gaussian", 1), "h": Layer("softmax", 3, ("v",), lateral=True)}, 0.7),
    "general": ({"v": Layer(BITS, 5, lateral=True), "h": Layer(BITS, 5, ("v",), lateral=True)}, 0.7),
    "two deep": (chain(BITS, BITS, BITS, sites=3), 1.2),
    "three deep": (chain(SPINS, SPINS, "softmax", SPINS), 0.6),
    "four deep": (chain("binomial", "binomial", BITS, "binomial", BITS), 0.5),
    "real": (chain("gaussian", "gaussian", "relu", BITS, sites=1), 0.45),
    "gaussian": (chain("gaussian", "gaussian", "gaussian", sites=1), 0.45),
    "branching": (
        {
            "image": Layer("gaussian", 1),
            "text": Layer("replicated_softmax", 1),
            "label": Layer("softmax", 1),
            "image1": Layer(BITS, 2, ("image",)),
            "joint": Layer(BITS, 2, ("image1", "text")),
            "top": Layer(SPINS, 2, ("joint", "label")),
        },
        0.5,
    ),
    "triangle": ({"v": Layer(BITS, 3), "h": Layer(BITS, 5, ("v",)), "g": Layer(SPINS, 4, ("h", "v"))}, 0.6),
}
GRAPHS = {name: Graph(layers).randomised(spread, seed) for seed, (name, (layers, spread)) in enumerate(LAYERS.items())}
every_graph = pytest.mark.parametrize("graph", GRAPHS.values(), ids=GRAPHS)
SAMPLERS = ["pcd", "cd", "fpcd", "pt, temperatures: 2", "ptt, temperatures: 4"]


def has_free_energy(graph):
    return all(lower in graph.inputs for lower, _ in graph.connections)


@every_graph
def test_log_z_and_the_bound_follow_the_energy(work, graph):
    rows = graph.some_rows(4)
    evaluations = ["exact"] * (graph is not GRAPHS["real"]) + [{"method": "ais", "chains": 512, "steps": 300}]
    graph.write_job(work, rows, evaluate=evaluations)
    *exact, annealed = work.results("train", "job.yaml")
    for result in exact:
        assert result["log_z"]["value"] == pytest.approx(graph.log_sum(), abs=1e-4)
    assert annealed["log_z"]["value"] == pytest.approx(graph.log_sum(), abs=0.03)
    assert annealed["log_z"]["converged"]
    assert annealed["log_likelihood"]["is_bound"] != has_free_energy(graph)

    bounds = -work.array("score", "run", "--split", "train")[:, 0]
    np.testing.assert_allclose(bounds, [graph.mean_field(row)[0] for row in each_row(rows)], atol=1e-4)
    gaps = [graph.log_sum(row) for row in each_row(rows)] - bounds
    assert gaps.min() > -1e-4
    assert (gaps.max() < 1e-4) == has_free_energy(graph)
    if len(graph.layers) > len(graph.inputs):
        top = f"layers/{list(graph.layers)[-1]}/bias"
        means = work.array("infer", "run", "--split", "train").reshape(4, -1)
        np.testing.assert_allclose(means, [graph.mean_field(row)[1][top] for row in each_row(rows)], atol=1e-3)


@every_graph
def test_each_samplers_step_is_the_gradient_of_the_bound(work, graph):
    rows, chains = graph.some_rows(4), 4096
    graph.write_job(work, {name: np.tile(values, (chains // 4, 1)) for name, values in rows.items()})
    positive, negative = [graph.mean_field(row)[1] for row in each_row(rows)], graph.exact()
    passes = "" if has_free_energy(graph) else "mean_field: 60,"
    for i, sampler in enumerate(SAMPLERS):
        stage = f"updates: 1, batch: {chains}, centering: false, {passes} sampler: {{sweeps: 12, method: {sampler}}}"
        optimizer = "optimizer: {method: sgd, rate: 1, weight_decay: 0}"
        work.run("train", "job.yaml", f"stages=[{{{stage}, {optimizer}}}]", f"output={i}")
        after = work.parameters(str(i))
        for name, before in graph.parameters.items():
            scale = graph.bias_scale(name.split("/")[1]) if name.startswith("layers") else 1
            gradient = scale * (np.mean([row[name] for row in positive], 0) - negative[name])
            noise = 4.5 * scale * max(1, abs(negative[name]).max()) / chains**0.5
            np.testing.assert_allclose(after[name] - before, gradient, atol=noise, err_msg=f"{sampler}: {name}")


@every_graph
def test_samples_follow_the_energy(work, graph):
    graph.write_job(work, graph.some_rows(4))
    work.run("train", "job.yaml")
    name, count = graph.inputs[0], 4096
    for options in [], ["--temperatures", 3]:
        samples = work.array("sample", "run", "-n", count, "--sweeps", 40, *options)
        values = np.eye(3)[samples.astype(int)] if graph.layers[name].units == "softmax" else samples
        values, expected = values.reshape(count, -1), graph.exact()
        np.testing.assert_allclose(values.mean(0), expected[f"layers/{name}/bias"], atol=4.5 * values.std(0).max() / 64)
        if graph.layers[name].lateral:
            pairs = expected[f"connections/{name}-{name}/weight"]
            np.testing.assert_allclose(values.T @ values / count * (pairs != 0), pairs, atol=4.5 / 64)


def test_inputs_that_are_left_out_are_averaged_over(work):
    graph = GRAPHS["branching"]
    rows = graph.some_rows(3)
    graph.write_job(work, rows)
    work.run("train", "job.yaml")
    work.save(texts=np.repeat(rows["text"], 40, 0))
    for layer in "label", "image", "top":
        means = work.array("infer", "run", "--data", "text=texts.npy", "--layer", layer).reshape(3, 40, -1).mean(1)
        expected = [graph.exact({"text": row})[f"layers/{layer}/bias"] for row in rows["text"]]
        np.testing.assert_allclose(means, expected, atol=0.02)


def test_a_hidden_layer_can_be_given(work):
    graph = GRAPHS["two deep"]
    graph.write_job(work, graph.some_rows(3))
    work.run("train", "job.yaml")
    work.save(top=np.tile([1, 0, 1], (40, 1)))
    expected = graph.exact({"g": np.array([1.0, 0, 1])})["layers/v/bias"]
    np.testing.assert_allclose(work.array("infer", "run", "--data", "g=top.npy").mean(0), expected, atol=0.01)


@pytest.mark.parametrize("name", ["general", "three deep", "branching"])
def test_log_z_is_tracked_and_found_along_the_path(work, name):
    graph = GRAPHS[name]
    graph.write_job(
        work,
        graph.some_rows(50),
        stages=[{"updates": 60, "batch": 10, "optimizer": {"method": "sgd", "rate": 0.1}}],
        checkpoint={"archive": 20},
    )
    counts = name == "branching"
    track = [] if counts else ["stages.0.track={chains: 256, steps: 50}"]
    work.run("train", "job.yaml", "monitor.every=20", *track)
    expected = Graph(graph.layers, {key: values.astype(float) for key, values in work.parameters().items()}).log_sum()
    assert abs(expected - graph.log_sum()) > 0.06
    result = work.result("evaluate", "run", "--method", "ais" if counts else "path", "--steps", 300)
    assert result["log_z"]["value"] == pytest.approx(expected, abs=0.03)
    assert counts or work.metrics()[-1]["log_z"]["value"] == pytest.approx(expected, abs=0.1)


@pytest.mark.parametrize("name", ["general", "three deep", "branching", "triangle"])
def test_a_recognition_model_brings_one_pass_near_to_the_fixed_point(work, name):
    graph = GRAPHS[name]
    rows = graph.some_rows(8)
    graph.write_job(work, {name: np.tile(values, (4, 1)) for name, values in rows.items()})
    judged = ["joint"] if name == "branching" else list(graph.layers)[1:]  # the others have no offsets
    settled = [graph.mean_field(row)[1] for row in each_row(rows)]
    learning = "{updates: 3000, mean_field: 15, sampler: {sweeps: 1, chains: 1}, optimizer: {rate: 0}}"
    errors = []
    for recognition in "false", "true":
        # The centring offsets of a stage of one update are the means over its batch.
        before = learning if recognition == "true" else "{updates: 1, optimizer: {rate: 0}}"
        stages = f"stages=[{before}, {{updates: 1, mean_field: 1}}]"
        work.run(
            "train",
            "job.yaml",
            stages,
            f"model.recognition={recognition}",
            f"output={recognition}-run",
            "monitor.every=6000",
        )
        offsets = datasets(sorted((work / f"{recognition}-run/checkpoints").glob("*.h5"))[-1], "state/optimizer")
        wanted = {key: np.mean([row[f"layers/{key}/bias"] for row in settled], 0) for key in judged}
        errors.append(sum(abs(offsets[f"{key}/offset"] - wanted[key]).sum() for key in judged))
    assert errors[1] < errors[0] / 2


WIDE = {
    "a": Layer(SPINS, 70, lateral=True),
    "b": Layer("softmax", 25, lateral=True),
    "h": Layer("binomial", 67, ("a",)),
    "g": Layer(BITS, 130, ("h", "b"), lateral=True),
    "f": Layer(SPINS, 9, ("g",)),
}


@pytest.mark.parametrize("sampler", ["pcd", "{method: pt, chains: 5, temperatures: 3}"])
def test_a_discrete_graph_has_the_same_bits_everywhere(work, sampler):
    graph = Graph(WIDE).randomised(0.1)
    rows = graph.some_rows(50)
    rows["a"][::3, ::5] = np.nan
    graph.write_job(work, rows, stages=[{"updates": 12, "batch": 19}], monitor={"every": 4})
    job = ["train", "job.yaml", f"stages.0.sampler={sampler}"]
    work.run(*job)
    work.run(*job, "output=moved", "--stop-after", 4, ranks=3, status=STOPPED)
    work.run("resume", "moved", "--stop-after", 8, status=STOPPED, env={"HARMONIUM_ISA": "base"})
    work.run("resume", "moved", env={"OMP_NUM_THREADS": "3"})
    first, second = work.parameters(), work.parameters("moved")
    for name, before in graph.parameters.items():
        assert not np.array_equal(first[name], before), name
        np.testing.assert_array_equal(first[name], second[name], err_msg=name)
    for name in "abg":
        lateral, width = first[f"connections/{name}-{name}/weight"], WIDE[name].width
        np.testing.assert_array_equal(lateral, lateral.T)
        assert not any(lateral[at : at + width, at : at + width].any() for at in range(0, len(lateral), width))
