"""No key of a job is parsed and then ignored."""

import json

import h5py
import numpy as np
import pytest
import yaml
from support import INPUT, LAYER, SOURCE, binary_rows, grey_rows

STEPS, SAMPLER, OPTIMIZER = f"{INPUT}.preprocess", "stages.0.sampler", "stages.0.optimizer"
GREY = ["data.train.v=grey.npy", "data.test=null"]


def model(work, *overrides, run):
    work.run("train", "job.yaml", *overrides, f"output={run}")
    return work.bits(run)


def measurements(work, *overrides, run):
    return model(work, *overrides, run=run), work.measurements(run)


def saved_files(work, *overrides, run):
    return model(work, *overrides, run=run), work.updates(f"{run}/checkpoints"), work.updates(f"{run}/archive")


def evaluation(work, *overrides, run):
    result = work.result("train", "job.yaml", *overrides, f"output={run}")
    return work.bits(run), result["log_z"], result["log_likelihood"]


def schedule_cases(key, start, end, other):
    setup = [f"{key}={{from: {start}, to: {end}}}"]
    return [
        (key, other, [], model),
        (f"{key}.from", other, setup, model),
        (f"{key}.to", other, setup, model),
        (f"{key}.over", 5, setup, model),
        (f"{key}.shape", "cosine", setup, model),
        (f"{key}.shape", "exponential", setup, model),
    ]


# A key, a new value, the overrides that give it a meaning, and what it changes.
CHANGES = [
    ("seed", 2, [], model),
    (f"{STEPS}.0.scale.by", 300, [*GREY, f"{STEPS}=[{{scale: {{by: 255}}}}]"], model),
    (f"{STEPS}.0.binarize.threshold", 200, [*GREY, f"{STEPS}=[{{binarize: {{threshold: 100}}}}]"], model),
    (f"{STEPS}.1.binarize.method", "sample", [*GREY, f"{STEPS}=[{{scale: 255}}, {{binarize: {{}}}}]"], model),
    (f"{INPUT}.init.bias", "a.npy", [], model),
    (f"{LAYER}.size", 7, [], model),
    (f"{LAYER}.init.weight", "w.npy", [], model),
    (f"{LAYER}.init.bias", "b.npy", [], model),
    ("data.seed", 2, [], model),
    ("data.train.v.file", "other.npy", ["data.train.v={file: train.npy}"], model),
    ("data.train.v.key", "b", ["data.train.v={file: two.h5, key: a}"], model),
    ("data.valid.fraction", 0.3, [], model),
    ("data.test.fraction", 0.3, ["data.test={fraction: 0.1}"], model),
    ("data.valid.v", "other.npy", ["data.valid={v: test.npy}"], measurements),
    ("data.test.v", "other.npy", ["evaluate=[exact]"], evaluation),
    ("stages.0.epochs", 3, ["stages.0.epochs=2"], model),
    ("stages.0.updates", 21, [], model),
    ("stages.0.batch", 11, [f"{SAMPLER}.chains=10"], model),
    ("stages.0.centering", "false", [], model),
    # Under weak weights, chains that draw the same random numbers soon forget where they started.
    (f"{SAMPLER}.method", "cd", [f"{SAMPLER}.sweeps=1", f"{LAYER}.init.weight=w.npy"], model),
    (f"{SAMPLER}.chains", 11, [], model),
    (f"{SAMPLER}.temperatures", 5, [f"{SAMPLER}.method=pt"], model),
    *schedule_cases(f"{SAMPLER}.sweeps", 1, 20, 5),
    (f"{OPTIMIZER}.method", "adam", [f"{OPTIMIZER}.rate=0.01"], model),
    *schedule_cases(f"{OPTIMIZER}.rate", 0.2, 0.01, 0.1),
    *schedule_cases(f"{OPTIMIZER}.momentum", 0.1, 0.9, 0.5),
    *[(f"{OPTIMIZER}.{key}", 0.01, [], model) for key in ["weight_decay", "l1", "l1_squared", "max_norm"]],
    ("stages.0.dropout", 0.2, [], model),
    ("stages.0.sparsity.target", 0.2, [], model),
    ("stages.0.sparsity.cost", 2, ["stages.0.sparsity={target: 0.2}"], model),
    *[(f"{SAMPLER}.{key}", 0.5, [f"{SAMPLER}.method=fpcd"], model) for key in ["fast_rate", "fast_decay"]],
    *[
        (f"{OPTIMIZER}.{key}", 0.5, [f"{OPTIMIZER}.method=adam"], model)
        for key in ["rate", "momentum", "beta2", "epsilon", "weight_decay"]
    ],
    (f"{SAMPLER}.sweeps", 2, [f"{SAMPLER}.method=cd"], model),
    ("evaluate.0.method", "ais", ["evaluate=[{method: auto}]"], evaluation),
    ("evaluate.0.chains", 9, ["evaluate=[{method: ais, chains: 8, steps: 10}]"], evaluation),
    ("evaluate.0.steps", 11, ["evaluate=[{method: ais, chains: 8, steps: 10}]"], evaluation),
    ("evaluate.0.split", "valid", ["evaluate=[{method: exact}]"], evaluation),
    ("checkpoint.every", 7, [], saved_files),
    ("checkpoint.every", "1e-9s", [], saved_files),
    ("checkpoint.keep", 1, ["checkpoint.every=7"], saved_files),
    ("checkpoint.archive", 7, [], saved_files),
    ("monitor.every", 7, [], measurements),
    ("monitor.rows", 7, [], measurements),
    ("stages.0.track.method", "ais", ["stages.0.track=auto"], measurements),
    ("stages.0.track.chains", 33, ["stages.0.track={chains: 32, steps: 2}"], measurements),
    ("stages.0.track.steps", 3, ["stages.0.track={chains: 32, steps: 2}"], measurements),
]
# Keys that leave no choice yet.
REFUSED = {
    "device": "abacus",
    "model.kind": "forest",
    f"{INPUT}.units": "trit",
    f"{LAYER}.units": "trit",
    f"{LAYER}.connect.type": "tangled",
    "stages.0.objective": "fame",
}
TESTED_BY_NAME = ["name", "output", f"{INPUT}.shape", f"{LAYER}.name"]
# test_weights.py has these.
TESTED_BY_NAME += ["data.reweight.identity", *(f"data.{split}.weight" for split in ("train", "valid", "test"))]
# test_units.py has these.
TESTED_BY_NAME += [f"{layer}.{key}" for layer in (INPUT, LAYER, "model.fusion.0") for key in ("states", "trials")]
TESTED_BY_NAME += [f"{layer}.init.{key}" for layer in (LAYER, "model.fusion.0") for key in ("threshold", "asymmetry")]
# test_graphs.py and test_lateral.py have these.
TESTED_BY_NAME += [
    f"{layer}.{key}" for layer in (INPUT, LAYER, "model.fusion.0") for key in ("lateral", "init.lateral")
]
TESTED_BY_NAME += [f"{INPUT}.init.store", "stages.0.mean_field", "model.recognition"]
# test_pretraining.py and test_beliefs.py have these.
TESTED_BY_NAME += [
    "model.from",
    "stages.0.input",
    "stages.0.freeze.0",
    f"{LAYER}.init.bias_up",
    "model.fusion.0.init.bias_up",
]
# test_gaussian.py has these.
TESTED_BY_NAME += [f"{INPUT}.variance", f"{INPUT}.init.log_variance"]
# test_fusion.py has these.
TESTED_BY_NAME += [
    f"model.fusion.0.{key}" for key in ("name", "size", "units", "connect.type", "from", "init.weight.v", "init.bias")
]
# test_preprocessing.py compares these with NumPy.
TESTED_BY_NAME += [
    f"{STEPS}.0.{step}.{key}"
    for step, keys in {
        "standardize": ["over"],
        "log_counts": ["round"],
        "contrast": ["divide", "epsilon"],
        "mask": ["file"],
        "crop": ["size", "start"],
        "downsample": ["by"],
        "patches": ["size", "count"],
        "whiten": ["method", "components", "epsilon"],
    }.items()
    for key in keys
]
TESTED_BY_NAME += [f"{INPUT}.alphabet"]  # in test_states.py
TESTED_BY_NAME += [f"{SAMPLER}.scouts"]  # in test_counts.py
TESTED_BY_NAME += ["data.memory"]  # in test_streaming.py
# test_tasks.py has these.
TESTED_BY_NAME += [f"evaluate.0.{key}" for key in ("given", "target", "metric", "top", "layer", "labels")]
TESTED_BY_NAME += [f"{INPUT}.role"]
TESTED_BY_NAME += [f"{STEPS}.0.square_root"]  # in test_preprocessing.py
# test_tracking.py has these.
TESTED_BY_NAME += ["stages.0.patience", "monitor.pseudo_likelihood", "monitor.agreement"]
TESTED_BY_NAME += [f"data.{split}.pair_by.v" for split in ("train", "valid", "test")]  # in test_pairing.py
# test_splits.py has these.
TESTED_BY_NAME += [
    f"data.{split}.{key}" for split in ("valid", "test") for key in ("folds", "fold", "stratify", "group")
]


@pytest.mark.parametrize(("key", "value", "setup", "observe"), CHANGES, ids=[f"{c[0]}={c[1]}" for c in CHANGES])
def test_a_key_changes_the_run(small, key, value, setup, observe):
    other = binary_rows(103, 16, seed=1)
    small.save(grey=grey_rows(103, 16), other=other, w=np.eye(16, 6), a=np.ones(16), b=np.ones(6))
    with h5py.File(small / "two.h5", "w") as file:
        file["a"], file["b"] = other, 1 - other
    before, after = observe(small, *setup, run="a"), observe(small, *setup, f"{key}={value}", run="b")
    assert after != before
    if observe is not model:
        assert after[0] == before[0], "watching a run has changed its model"


@pytest.mark.parametrize(("key", "value"), REFUSED.items())
def test_an_unknown_choice_is_refused(small, key, value):
    message = small.refusal("train", "job.yaml", f"{key}={value}")
    assert key in message
    assert f'not "{value}"' in message


@pytest.mark.parametrize(
    ("override", "key"),
    [
        (f"{SAMPLER}={{method: cd, chains: 5}}", "chains"),
        (f"{OPTIMIZER}.beta2=0.9", "beta2"),
        (f"{OPTIMIZER}.epsilon=0.1", "epsilon"),
        (f"{OPTIMIZER}.momentum={{from: 0.5, over: 5}}", "over"),
        (f"{SAMPLER}.sweeps={{from: 5, shape: cosine}}", "shape"),
        (f"{STEPS}=[{{binarize: {{method: sample, threshold: 0.2}}}}]", "threshold"),
        (f"{STEPS}=[{{contrast: {{divide: false, epsilon: 1}}}}]", "epsilon"),
        ("stages.0={epochs: 1, updates: 1}", "updates"),
        ("evaluate=[{method: exact, chains: 8}]", "chains"),
        ("evaluate=[{method: exact, steps: 8}]", "steps"),
    ],
)
def test_a_key_that_would_have_no_effect_is_refused(small, override, key):
    assert key in small.refusal("train", "job.yaml", override).replace(override, "")


def test_name_and_output_choose_the_folder_and_nothing_else(trained):
    trained.run("train", "job.yaml", "output=null")
    trained.run("train", "job.yaml", "output=null", "name=other", "device=cpu")
    trained.run("train", "job.yaml", "output=deep/in a [folder]")
    assert (
        trained.bits("runs/job") == trained.bits("runs/other") == trained.bits("deep/in a [folder]") == trained.bits()
    )


def test_shape_gives_the_samples_their_axes(small):
    small.run("train", "job.yaml", f"{INPUT}.shape=[1, 2, 8]")
    assert small.array("sample", "run", "-n", 3, "--sweeps", 1).shape == (3, 1, 2, 8)


def test_a_layer_names_its_datasets(small):
    small.run("train", "job.yaml", f"{LAYER}.name=top")
    assert set(small.parameters()) == {"layers/v/bias", "layers/top/bias", "connections/v-top/weight"}


def test_the_filled_in_job_trains_the_same_model(trained):
    assert yaml.safe_load((trained / "run/job.yaml").read_text())["stages"][0]["sampler"]["method"] == "pcd"
    trained.run("train", "run/job.yaml", "output=filled")
    assert trained.bits("filled") == trained.bits()


def keys_of(schema, path=()):
    """The path of every key, with `v` for a name and 0 for an index. A source's own keys are left out."""
    for choice in schema.get("anyOf", []) + schema.get("oneOf", []):
        yield from keys_of(choice, path)
    if "items" in schema:
        yield from keys_of(schema["items"], (*path, "0"))
    named = [("v", inner) for inner in schema.get("patternProperties", {}).values()]
    for key, inner in [*schema.get("properties", {}).items(), *named]:
        if "file" not in schema.get("required", []):
            yield ".".join((*path, key))
            yield from keys_of(inner, (*path, key))


def test_every_key_of_the_schema_is_tested_here():
    tested = [key.replace(".1.", ".0.") + "." for key in [*(case[0] for case in CHANGES), *REFUSED, *TESTED_BY_NAME]]
    keys = set(keys_of(json.loads((SOURCE / "schemas/job.schema.json").read_text())))
    keys = {key for key in keys if not key.startswith("slurm")}  # test_submit.py has those
    keys = {key.replace("stages.0.layers.v", "stages.0") for key in keys - {"stages.0.layers"}}  # a stage's own keys
    assert f"{LAYER}.init.weight" in keys
    assert {key for key in keys if not any(each.startswith(key + ".") for each in tested)} == set()
