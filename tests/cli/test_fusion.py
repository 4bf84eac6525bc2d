"""Several inputs under one hidden layer, and rows that lack some of their values."""

import numpy as np
import pytest
import yaml
from oracle import Rbm, misfit, states
from support import binary_rows

FUSION = "model.fusion.0"
RBM = Rbm.random(7, 3, seed=3)


@pytest.fixture
def fused(work):
    """RBM, with its first three units in the input `a` and the rest in `b`."""
    work.save(wa=RBM.weight[:3], wb=RBM.weight[3:], a=RBM.visible_bias[:3], b=RBM.visible_bias[3:], c=RBM.hidden_bias)
    init = {"weight": {"a": "wa.npy", "b": "wb.npy"}, "bias": "c.npy"}
    model = {
        "pathways": {name: {"input": {"init": {"bias": f"{name}.npy"}}} for name in "ab"},
        "fusion": [{"name": "joint", "size": 3, "from": ["a", "b"], "init": init}],
    }
    (work / "job.yaml").write_text(yaml.safe_dump({"output": "run", "model": model, "stages": []}))
    return work


def given(row):
    """The distribution of the visible states that agree with a row."""
    weights = RBM.distribution() * (np.isnan(row) | (states(7) == row)).all(1)
    return weights / weights.sum()


def with_gaps(rows, seed=0):
    return np.where(np.random.default_rng(seed).random(rows.shape) < 0.3, np.nan, rows)


def test_a_fused_model_is_the_rbm_of_its_joined_inputs(fused):
    fused.run("train", "job.yaml")
    rows = with_gaps(binary_rows(40, 7))
    fused.save(x=rows[:, :3], y=rows[:, 3:])
    data, whole = ["--data", "a=x.npy", "--data", "b=y.npy"], ~np.isnan(rows).any(1)
    expected = np.where(whole, RBM.log_probability(np.nan_to_num(rows)), np.nan)
    np.testing.assert_allclose(fused.array("score", "run", *data)[:, 1], expected, atol=1e-4)
    result = fused.result("evaluate", "run", *data)["log_likelihood"]
    assert (result["rows"], result["incomplete_rows"]) == (whole.sum(), 40 - whole.sum())
    assert result["value"] == pytest.approx(RBM.log_probability(rows[whole]).mean(), abs=1e-4)
    assert '"b"' in fused.refusal("evaluate", "run", "--data", "a=x.npy")

    posteriors = np.array([given(row) for row in rows])
    hidden, filled = fused.array("infer", "run", *data), fused.array("infer", "run", *data, "--layer", "b")
    np.testing.assert_allclose(hidden[whole], RBM.hidden_means(rows[whole]), atol=1e-5)
    np.testing.assert_allclose(hidden, posteriors @ RBM.hidden_means(states(7)), atol=0.06)
    np.testing.assert_allclose(filled, posteriors @ states(7)[:, 3:], atol=0.06)
    assert (filled == rows[:, 3:])[~np.isnan(rows[:, 3:])].all()


def test_an_input_is_sampled_given_another(fused):
    fused.run("train", "job.yaml")
    fused.save(x=np.array([[1, 0, 1]]))
    drawn = fused.array("sample", "run", "--data", "a=x.npy", "--layer", "b", "-n", 5000, "--sweeps", 30)
    expected = given(np.array([1, 0, 1, *[np.nan] * 4])).reshape(16, 8).sum(1)
    assert misfit(drawn, expected) < 5


def test_a_step_follows_the_likelihood_of_what_is_present(fused):
    rows = with_gaps(binary_rows(20, 7))
    rows[:5, :3] = np.nan
    fused.save(x=np.tile(rows[:, :3], (2000, 1)), y=np.tile(rows[:, 3:], (2000, 1)))
    stage = "{updates: 1, batch: 40000, centering: false, optimizer: {rate: 1, weight_decay: 0}}"
    fused.run("train", "job.yaml", "data={train: {a: x.npy, b: y.npy}}", f"stages=[{stage}]")
    found = fused.parameters()
    step = np.vstack([found["connections/a-joint/weight"], found["connections/b-joint/weight"]]) - RBM.weight
    seen = np.mean([given(row) for row in rows], 0)
    np.testing.assert_allclose(step, RBM.statistics(seen)[0] - RBM.statistics(RBM.distribution())[0], atol=0.012)


def test_gaps_keep_the_bits_on_any_ranks(fused):
    rows = with_gaps(binary_rows(50, 7))
    fused.save(x=rows[:, :3], y=rows[:, 3:] / 2)
    job = ["train", "job.yaml", "data={train: {a: x.npy, b: y.npy}}", "stages=[{updates: 9, batch: 10}]"]
    fused.run(*job)
    fused.run(*job, "output=ranks", "--stop-after", 4, status=75)
    fused.run("resume", "ranks", ranks=3)
    for name, values in fused.parameters().items():
        assert fused.parameters("ranks")[name].tobytes() == values.tobytes()


@pytest.mark.parametrize(
    ("override", "words"),
    [
        (f"{FUSION}.from=[a, c]", '"c" is not a pathway'),
        (f"{FUSION}.from=[a, b, a]", "joined twice"),
        (f"{FUSION}={{name: joint, size: 3, from: a}}", 'nothing joins "b" to "a"'),
        (f"{FUSION}.init.weight.c=wa.npy", "not a layer below"),
        (f"{FUSION}.name=a", "two layers are named"),
        (f"{FUSION}.size=4", "lower units x upper units"),
        (f"{FUSION}.units=trit", "trit"),
        (f"{FUSION}.connect.type=tangled", "tangled"),
        ("model.pathways.a.layers=[{name: h, size: 2}]", "not a layer below"),
        ("model.fusion.0.from=[a, joint]", "not a pathway or an earlier fusion layer"),
    ],
)
def test_a_graph_that_makes_no_sense_is_refused(fused, override, words):
    assert words in fused.refusal("train", "job.yaml", override)
