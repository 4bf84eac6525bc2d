"""Training layer by layer, freezing, and starting from another run."""

import numpy as np
import pytest
import yaml
from graphs import Graph, Layer, chain
from scipy.special import expit
from support import STOPPED, binary_rows, datasets, grey_rows

JOB = """\
output: run
model:
  pathways:
    a:
      input: {preprocess: [{scale: 255}, {binarize: sample}]}
      layers: [{name: a1, size: 9}, {name: a2, size: 5, units: spin}]
    b:
      layers: [{name: b1, size: 3, units: softmax, states: 3}]
  fusion: [{name: joint, size: 7, from: [a, b]}]
data:
  train: {a: a.npy, b: b.npy}
stages:
  - {objective: pretrain, updates: 10, batch: 11}
  - {updates: 10, batch: 11}
"""
DBN = ["model.kind=dbn", "stages=[{updates: 10, batch: 11}]"]


@pytest.fixture
def paired(work):
    """The input b is missing in every third row."""
    work.save(a=grey_rows(90, 12), b=np.where(np.arange(90)[:, None] % 3, binary_rows(90, 10), np.nan))
    (work / "job.yaml").write_text(JOB)
    return work


def changed(before, after):
    return {name for name in before if not np.array_equal(before[name], after[name])}


@pytest.mark.parametrize("rows_are", ["means", "samples"])
@pytest.mark.parametrize(("kind", "gain"), [("dbn", 1), ("dbm", 2)])
def test_a_layers_step_is_the_gradient_of_its_own_machine(work, kind, gain, rows_are):
    graph = Graph(chain(*["bernoulli"] * 4, sites=3)).randomised(1.2)
    rows, count = graph.some_rows(4)["v"], 16384
    graph.write_job(work, {"v": np.tile(rows, (count // 4, 1))})
    stage = {
        "objective": "pretrain",
        "freeze": "h",
        "updates": 1,
        "batch": count,
        "centering": False,
        "input": rows_are,
    }
    for rate in 0, 1:
        optimizer = {"method": "sgd", "rate": rate, "weight_decay": 0}
        stages = yaml.safe_dump([{**stage, "optimizer": optimizer}], default_flow_style=True, width=999).strip()
        work.run(
            "train",
            "job.yaml",
            f"model.kind={kind}",
            f"stages={stages}",
            f"output={rate}-run",
            "--stop-after",
            1,
            status=STOPPED,
        )

    def machine(run):
        (file,) = (work / run / "checkpoints").glob("*.h5")
        found = datasets(file)
        up, down = (
            ("model/layers", "model/layers/h/bias") if kind == "dbn" else ("hidden", "state/pretraining/h/bias_down")
        )
        if kind == "dbm":
            np.testing.assert_allclose(found["model/layers/h/bias"], found[f"{up}/h/bias_up"] + found[down], atol=1e-6)
        values = found["model/connections/h-g/weight"], found[down], found[f"{up}/g/bias_up"]
        return dict(zip(("connections/h-g/weight", "layers/h/bias", "layers/g/bias"), values, strict=True))

    before, after = machine("0-run"), machine("1-run")
    rbm = Graph(
        {"h": Layer("bernoulli", 3), "g": Layer("bernoulli", 3, ("h",))}, {key: gain * before[key] for key in before}
    )
    means = expit(gain * rows @ graph.parameters["connections/v-h/weight"] + graph.parameters["layers/h/bias"])
    np.testing.assert_allclose(expit(rbm.parameters["layers/h/bias"]), means.mean(0), atol=0.15)
    inputs, shares = means, np.full(4, 1 / 4)
    if rows_are == "samples":
        inputs = np.array(list(np.ndindex(2, 2, 2)), float)
        shares = np.where(inputs[:, None], means, 1 - means).prod(2).mean(1)
    for name, negative in rbm.exact().items():
        positive = sum(share * rbm.exact({"h": row})[name] for share, row in zip(shares, inputs, strict=True))
        np.testing.assert_allclose(after[name] - before[name], positive - negative, atol=0.02, err_msg=name)


@pytest.mark.parametrize("overrides", [["model.recognition=true"], DBN], ids=["dbm", "dbn"])
def test_every_layer_resumes_to_the_same_bits(paired, overrides):
    paired.run("train", "job.yaml", *overrides)
    paired.run("train", "job.yaml", *overrides, "output=moved", "--stop-after", 14, ranks=3, status=STOPPED)
    for update in 20, 21, 37, 45:
        paired.run("resume", "moved", "--stop-after", update, status=None)
    paired.run("resume", "moved")
    assert changed(paired.parameters(), paired.parameters("moved")) == set()
    assert paired.measurements() == paired.measurements("moved")
    assert [line.get("layer") for line in paired.metrics()][:4] == ["a1", "a2", "b1", "joint"]


def test_a_pathway_learns_from_its_own_rows_and_no_others(paired):
    planned = paired.result("check", "job.yaml", "stages=[{objective: pretrain, epochs: 2, batch: 10}]")["stages"]
    assert [(stage["layer"], stage["updates"]) for stage in planned] == [
        ("a1", 18),
        ("a2", 18),
        ("b1", 12),
        ("joint", 18),
    ]
    paired.run("train", "job.yaml", *DBN)
    kept = np.arange(90) % 3 > 0
    paired.save(a=np.load(paired / "a.npy")[kept], b=np.load(paired / "b.npy")[kept])
    paired.run("train", "job.yaml", *DBN, "output=only-pairs")
    differing = changed(paired.parameters(), paired.parameters("only-pairs"))
    assert "connections/a-a1/weight" in differing
    assert not differing & {"connections/b-b1/weight", "layers/b/bias", "layers/b1/bias_up"}


@pytest.mark.parametrize("kind", ["dbm", "dbn"])
@pytest.mark.parametrize(
    "units", ["bernoulli", "spin", "binomial, trials: 3", "softmax, states: 3", "gaussian", "relu"]
)
def test_any_middle_layer_trains_by_default(small, units, kind):
    layers = f"model.pathways.v.layers=[{{name: h, size: 4, units: {units}}}, {{name: g, size: 4}}]"
    result = small.result("train", "job.yaml", layers, f"model.kind={kind}", "stages=null", "evaluate=[exact]")
    assert [line.get("layer") for line in small.metrics()] == ["h", "g", None][: 3 if kind == "dbm" else 2]
    assert np.isfinite(result["log_likelihood"]["value"])
    joint = yaml.safe_load((small / "run/job.yaml").read_text())["stages"][-1]["optimizer"]
    assert kind == "dbn" or (joint["method"], joint["rate"]["from"]) == ("adam", 0.001)


@pytest.mark.parametrize("kind", ["dbm", "dbn"])
def test_a_wide_input_that_is_missing_does_not_outvote_a_narrow_one(work, kind):
    random = np.random.default_rng(0)
    truth = random.integers(2, size=(2000, 1))
    a, b = (truth ^ (random.random((2000, size)) < 0.05) for size in (4, 24))
    work.save(
        a=a, b=np.where(random.random((2000, 1)) < 0.5, np.nan, b), y=truth, asked=np.repeat([[0] * 4, [1] * 4], 50, 0)
    )
    fusion = [{"name": "j", "size": 8, "from": ["a", "b"]}, {"name": "top", "size": 4, "from": ["j", "y"]}]
    model = {"kind": kind, "pathways": {"a": {}, "b": {}, "y": {"input": {"units": "softmax"}}}, "fusion": fusion}
    job = {"output": "run", "model": model, "data": {"train": {name: f"{name}.npy" for name in "aby"}}}
    (work / "job.yaml").write_text(
        yaml.safe_dump({**job, "stages": [{"sampler": "cd", "optimizer": {"method": "sgd", "rate": 0.2}}]})
    )
    work.run("train", "job.yaml")
    means = work.array("infer", "run", "--data", "a=asked.npy", "--layer", "b").reshape(2, -1).mean(1)
    np.testing.assert_allclose(means, [0.05, 0.95], atol=0.05)


def test_a_layers_settings_go_over_those_of_the_stage(paired):
    stage = "objective: pretrain, epochs: 1, sampler: cd, optimizer: {method: sgd, rate: 0.1, l1: 0.01}"
    layers = "{a2: {updates: 3, sampler: {sweeps: 2}, optimizer: {rate: 0.3}},"
    layers += " joint: {optimizer: adam, sampler: {method: pcd}}}"
    paired.run("train", "job.yaml", f"stages=[{{{stage}, layers: {layers}}}]")
    filled = yaml.safe_load((paired / "run/job.yaml").read_text())["stages"][0]["layers"]
    assert (filled["a2"]["sampler"]["method"], filled["a2"]["optimizer"]["l1"]) == ("cd", 0.01)
    assert (filled["joint"]["sampler"]["chains"], "l1" in filled["joint"]["optimizer"]) == (128, False)
    assert [line["update"] for line in paired.metrics()] == [1, 4, 5, 6]
    np.testing.assert_allclose([line["rate"] for line in paired.metrics()], [0.1, 0.1, 0.1, 0.003])
    paired.run("train", "run/job.yaml", "output=again")
    assert yaml.safe_load((paired / "again/job.yaml").read_text())["stages"][0]["layers"] == filled


def test_pretraining_cannot_be_lengthened_once_a_layer_is_behind_it(paired):
    paired.run("train", "job.yaml", "--stop-after", 10, status=STOPPED)
    paired.run("resume", "run", "stages.0.updates=12", "--stop-after", 13, status=STOPPED)
    assert "stages.0.updates is 20, was 12" in paired.refusal("resume", "run", "stages.0.updates=20")
    paired.run("resume", "run", "stages.1.updates=3")
    assert paired.metrics()[-1]["update"] == 51


@pytest.mark.parametrize(("frozen", "layers"), [("a", {"a", "a1", "a2"}), ("[a1, b1]", {"a", "a1", "b", "b1"})])
def test_a_frozen_layer_keeps_its_bits_with_all_beneath_it(paired, frozen, layers):
    paired.run("train", "job.yaml", f"stages.1.freeze={frozen}", "stages.1.optimizer.max_norm=0.01")
    before = paired.parameters(sorted((paired / "run/archive").glob("*.h5"))[-2])
    moved = {name for name in before if name.split("/")[1].split("-")[-1] not in layers}
    assert changed(before, paired.parameters()) == moved


def test_a_finished_pathway_is_reused_with_its_fitted_preprocessing(paired):
    pathway = "{input: {units: gaussian, preprocess: [standardize]}, layers: [{name: a1, size: 9}]}"
    paired.save(other=grey_rows(50, 12, seed=1))
    alone = [f"model={{pathways: {{a: {pathway}}}}}", "data.train={a: other.npy}", "stages=[{updates: 10}]"]
    paired.run("train", "job.yaml", *alone, "output=first")
    both = [
        f"model.pathways.a={pathway}",
        "model.pathways.b.input={preprocess: [binarize]}",
        "model.from=first",
        *DBN,
        "stages.0.freeze=a",
    ]
    paired.run("train", "job.yaml", *both)
    assert [line["layer"] for line in paired.metrics()] == ["b1", "joint"]
    features = [paired.array("infer", run, "--data", "a=a.npy", "--layer", "a1") for run in ("first", "run")]
    np.testing.assert_allclose(*features, atol=1e-6)

    assert "preprocess" in paired.refusal(
        "check", "job.yaml", *both, "output=x", "model.pathways.a.input.preprocess=[]"
    )
    assert "9 bernoulli units there" in paired.refusal(
        "check", "job.yaml", *both, "output=x", "model.pathways.a.layers.0.size=8"
    )
    paired.run("resume", "first", "stages.0.updates=20")
    assert "model.from" in paired.refusal("resume", "run")


@pytest.mark.parametrize(
    ("overrides", "words"),
    [
        (["model.from=nowhere"], "no finished model"),
        (["stages.0.layers={a3: {}}"], '"a3" is not a hidden layer'),
        (["stages.1.freeze=c"], '"c" is not a pathway or layer'),
        (["stages.1.freeze=joint"], "freezes every layer"),
        (["stages.0.freeze=joint"], "no hidden layer to pretrain"),
        (["stages.0.freeze=a"], 'random weights of "a-a1"'),
        (["stages.1.layers={a1: {}}"], "no effect with objective likelihood"),
        (["stages.0.patience=3"], "no effect with objective pretrain"),
        (["stages.2={objective: pretrain}"], "put it first"),
        (["stages.0.sampler=pt"], "doubles"),
        ([*DBN, "stages.0.sampler=ptt"], "the nearest sampler is pt"),
        ([*DBN, "stages.0.objective=likelihood"], "trained jointly is dbm"),
        ([*DBN, "model.fusion.1={name: top, size: 2, from: [joint, a]}"], '"a2" has several'),
        ([*DBN, "evaluate=[path]"], "belief network"),
        (["model.pathways.a.layers.0.units=drelu"], "as an input"),
        (["model.pathways.a.layers.0.init.bias_up=a.npy"], "middle layers of a dbn"),
    ],
)
def test_what_cannot_be_is_refused(paired, overrides, words):
    assert words in paired.refusal("check", "job.yaml", *overrides)
