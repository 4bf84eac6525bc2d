"""Wide lateral layers, Hopfield networks, and what lateral layers refuse."""

import numpy as np
import pytest
import yaml
from graphs import Graph, Layer
from support import INPUT, LAYER

LATERAL = "connections/v-v/weight"


def write_job(work, source, **keys):
    job = {"output": "run", "model": {"pathways": {"v": {"input": {"lateral": True, **source}}}}, "stages": [], **keys}
    (work / "job.yaml").write_text(yaml.safe_dump(job))


@pytest.mark.parametrize("largest", [0, 20], ids=["rounded", "too large to round"])
@pytest.mark.parametrize(("units", "places"), [("spin", [0, 63, 64, 100, 149]), ("softmax", [0, 21, 22, 42, 49])])
def test_sites_that_are_far_apart_in_a_wide_layer_follow_their_energy(work, units, places, largest):
    small = Graph({"v": Layer(units, 5, lateral=True)}).randomised(0.6)
    width = small.layers["v"].width
    at = (width * np.array(places)[:, None] + np.arange(width)).ravel()
    weight, bias = np.zeros((150, 150)), np.zeros(150)
    weight[np.ix_(at, at)], bias[at] = small.parameters[LATERAL], small.parameters["layers/v/bias"]
    weight[10, 20] = weight[20, 10] = largest
    work.save(weight=weight, bias=bias)
    write_job(work, {**small.layers["v"].keys(), "init": {"lateral": "weight.npy", "bias": "bias.npy"}})
    work.run("train", "job.yaml")
    samples = work.array("sample", "run", "-n", 4096, "--sweeps", 30)
    values = (np.eye(3)[samples.astype(int)].reshape(4096, -1) if width > 1 else samples)[:, at]
    pairs = small.exact()[LATERAL]
    np.testing.assert_allclose(values.T @ values / 4096 * (pairs != 0), pairs, atol=4.5 / 64 / min(width, 2))


def test_centring_changes_the_step_as_the_offsets_say(work):
    graph = Graph({"v": Layer("bernoulli", 6, lateral=True)}).randomised(0.5)
    rows = graph.some_rows(32)
    graph.write_job(work, rows, stages=[{"updates": 1, "optimizer": {"method": "sgd", "rate": 1, "weight_decay": 0}}])
    steps = []
    for centering in "false", "true":
        work.run("train", "job.yaml", f"stages.0.centering={centering}", f"output={centering}-run")
        after = work.parameters(f"{centering}-run")
        steps.append([after[name] - graph.parameters[name] for name in (LATERAL, "layers/v/bias")])
    (pairs, means), offset = steps[0], rows["v"].mean(0)
    centred = (pairs - np.outer(offset, means) - np.outer(means, offset)) * (1 - np.eye(6))
    np.testing.assert_allclose(steps[1][0], centred, atol=1e-5)
    np.testing.assert_allclose(steps[1][1], means - centred @ offset, atol=1e-5)


def test_training_finds_the_couplings_of_an_ising_ring(work):
    ring = np.roll(np.eye(12), 1, 0) * 0.4
    work.save(weight=ring + ring.T)
    write_job(work, {"units": "spin", "init": {"lateral": "weight.npy"}})
    work.run("train", "job.yaml", "output=truth")
    work.run("sample", "truth", "-n", 10000, "--sweeps", 50, "-o", "train.npy")
    write_job(work, {"units": "spin"}, data={"train": {"v": "train.npy"}}, stages=[{}])
    work.run("train", "job.yaml")
    np.testing.assert_allclose(work.parameters()[LATERAL], ring + ring.T, atol=0.06)


def test_a_potts_model_keeps_all_of_its_ordered_phases(work):
    random = np.random.default_rng(0)
    phases = np.where(
        random.random((1500, 20)) < 0.05, random.integers(3, size=(1500, 20)), random.integers(3, size=(1500, 1))
    )
    work.save(train=phases)
    write_job(work, {"units": "softmax"}, data={"train": {"v": "train.npy"}}, stages=[{}])
    work.run("train", "job.yaml")
    work.save(pure=np.repeat([[0], [1], [2]], 20, 1))
    assert np.ptp(work.array("score", "run", "--data", "v=pure.npy")[:, 0]) < 3


def test_mean_field_settles_where_hidden_units_inhibit_each_other(work):
    graph = Graph({"v": Layer("bernoulli", 2), "h": Layer("bernoulli", 60, ("v",), lateral=True)}).randomised(0.3)
    graph.parameters["connections/h-h/weight"] = lateral = -0.8 * (1 - np.eye(60))
    graph.parameters["layers/h/bias"] += 20
    rows = graph.some_rows(5)
    graph.write_job(work, rows)
    work.run("train", "job.yaml")
    means = work.array("infer", "run", "--split", "train")
    fields = (
        graph.parameters["layers/h/bias"] + rows["v"] @ graph.parameters["connections/v-h/weight"] + means @ lateral
    )
    np.testing.assert_allclose(means, 1 / (1 + np.exp(-fields)), atol=0.02)


def test_couplings_of_a_potts_model_are_its_centred_weights(work):
    graph = Graph({"v": Layer("softmax", 4, lateral=True)}).randomised(1)
    graph.write_job(work, graph.some_rows(5))
    work.run("train", "job.yaml")
    centre = np.eye(3) - 1 / 3
    blocks = graph.parameters[LATERAL].reshape(4, 3, 4, 3).transpose(0, 2, 1, 3)[np.triu_indices(4, 1)]
    np.testing.assert_allclose(work.array("couplings", "run", "--full"), centre @ blocks @ centre, atol=1e-6)


def store(work, patterns, units, rule):
    work.save(patterns=patterns if units == "spin" else (patterns + 1) / 2)
    write_job(work, {"units": units, "init": {"store": rule}}, data={"train": {"v": "patterns.npy"}})
    work.run("train", "job.yaml")


def recall(work, cues, units, **options):
    work.save(cues=cues if units == "spin" else (cues + 1) / 2)
    found = work.array("recall", "run", "--data", "v=cues.npy", **options)
    return found if units == "spin" else 2 * found - 1


@pytest.mark.parametrize("units", ["spin", "bernoulli"])
def test_recall_is_hopfields_descent_under_hebbs_weights(work, units):
    random = np.random.default_rng(0)
    patterns, cues = random.choice([-1, 1], (10, 130)), random.choice([-1, 1], (300, 130))
    cues[:10] = patterns * random.choice([-1, 1], patterns.shape, p=[0.15, 0.85])
    store(work, patterns, units, "hebb")
    sums = patterns.T @ patterns - 10 * np.eye(130, dtype=int)
    np.testing.assert_allclose(work.parameters()[LATERAL], sums / 130 * (1 if units == "spin" else 4), atol=1e-6)
    found = recall(work, cues, units, ranks=2 if units == "spin" else 1)
    for unit in list(range(130)) * 60:
        field = cues @ sums[unit]
        cues[:, unit] = np.where(field == 0, cues[:, unit], np.sign(field))
    np.testing.assert_array_equal(found, cues)
    assert (found[:10] == patterns).mean() > 0.99


def test_projection_stores_patterns_that_are_alike_and_completes_them(work):
    patterns = np.random.default_rng(0).choice([-1, 1], (20, 200), p=[0.75, 0.25])
    patterns[-1] = patterns[0]
    store(work, patterns, "spin", "projection")
    projection = np.linalg.pinv(patterns) @ patterns
    np.testing.assert_allclose(work.parameters()[LATERAL], projection * (1 - np.eye(200)), atol=1e-6)
    np.testing.assert_array_equal(recall(work, np.where(np.arange(200) < 120, patterns, np.nan), "spin"), patterns)


VISIBLE = ["model.pathways.v.layers=[]", f"{INPUT}.lateral=true"]


@pytest.mark.parametrize(
    ("overrides", "words"),
    [
        (["model.pathways.v.layers=[]"], "joined to nothing"),
        ([f"{LAYER}.lateral=true", f"{LAYER}.units=relu"], "only bernoulli, spin and softmax"),
        ([f"{LAYER}.lateral=true", f"{INPUT}.units=replicated_softmax"], "put a layer in between"),
        ([f"{LAYER}.units=nrelu", "model.pathways.v.layers.1={name: g, size: 2}"], "mean field needs an energy"),
        ([f"{INPUT}.lateral=true", "stages.0.dropout=0.5"], "weight_decay"),
        ([f"{LAYER}.lateral=true", "monitor.pseudo_likelihood=true"], "agreement"),
        (["stages.0.mean_field=5"], "no effect"),
        ([*VISIBLE, "stages.0.sparsity=0.1"], "for hidden units"),
        ([f"{INPUT}.init.lateral=ones.npy"], "lateral: true"),
        ([*VISIBLE, f"{INPUT}.init.lateral=ones.npy"], "0 within a site"),
        ([*VISIBLE, f"{INPUT}.init.lateral=triangle.npy"], "symmetric"),
        ([*VISIBLE, f"{INPUT}.init.store=hebb"], "16 units cannot store 82 rows"),
        ([*VISIBLE, f"{INPUT}.init.store=hebb", "data={train: {v: halves.npy}}"], "two values"),
    ],
)
def test_what_cannot_be_is_refused(small, overrides, words):
    small.save(ones=np.ones((16, 16)), triangle=np.tri(16, k=-1), halves=np.full((3, 16), 0.5))
    assert words in small.refusal("check", "job.yaml", *overrides)


def test_recall_refuses_hidden_layers(trained):
    assert "no hidden layer" in trained.refusal("recall", "run", "--split", "test", "-o", "out.npy")
