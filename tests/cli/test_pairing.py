"""Inputs whose rows are paired by class. Each row holds its own number, so the pairs can be read back."""

import numpy as np
import pytest
import yaml
from support import STOPPED, datasets

SHORT = np.array([2, 0, 1, 1, 0, 2, 2, 2, 2, 2, 0])
LONG = np.random.default_rng(0).permutation(np.repeat([0, 1, 2], [20, 9, 4]))
FILES = {"a": "a.npy", "b": "b.npy", "twin": "a.npy"}
CLASSES = {"a": "short.npy", "b": "long.npy", "twin": "short.npy"}
BITS = np.array([1, 2, 4, 8, 16, 32, 0])


@pytest.fixture
def paired(work):
    rows = (np.arange(len(LONG))[:, None] & BITS > 0).astype(np.float32)
    rows[1, -1] = np.nan  # `infer` gives back only an input that has a gap
    work.save(a=rows[: len(SHORT)], b=rows, short=SHORT, long=LONG)
    job = {
        "output": "run",
        "model": {"pathways": {name: {} for name in FILES}, "fusion": [{"name": "h", "size": 4, "from": [*FILES]}]},
        "data": {split: {**FILES, "pair_by": dict(CLASSES)} for split in ("train", "valid", "test")},
        "stages": [{"updates": 12, "batch": 5}],
    }
    (work / "job.yaml").write_text(yaml.safe_dump(job))
    return work


def rows_of(work, layer, run="run", split="train"):
    return (work.array("infer", run, "--split", split, "--layer", layer) @ BITS).astype(int)


def bits(work, run):
    return {name: values.tobytes() for name, values in datasets(work / run / "model.h5", "model").items()}


def test_each_row_of_the_longest_input_gets_partners_of_its_class_evenly(paired):
    assert '33 pairs repeat 9 of the 11 rows of "a"' in paired.run("train", "job.yaml").stderr
    partners = rows_of(paired, "a")
    assert rows_of(paired, "b").tolist() == list(range(len(LONG)))
    assert (SHORT[partners] == LONG).all()
    uses = np.bincount(partners, minlength=len(SHORT))
    assert [sorted(uses[each == SHORT]) for each in range(3)] == [[6, 7, 7], [4, 5], [0, 0, 1, 1, 1, 1]]
    assert (rows_of(paired, "twin") == partners).all()
    for split in ("valid", "test"):
        assert (SHORT[rows_of(paired, "a", split=split)] == LONG).all()
    paired.run("train", "job.yaml", "data.seed=2", "output=other")
    assert (rows_of(paired, "a", "other") != partners).any()


def test_pairs_do_not_depend_on_ranks_streaming_or_how_classes_are_written(paired):
    paired.run("train", "job.yaml")
    words = np.array(["zero", "one", "two"])
    for name, classes in {"short": SHORT, "long": LONG}.items():
        (paired / f"{name}.csv").write_text("\n".join(["digit", *words[classes], ""]))
    sources = {name: {"file": file.replace("npy", "csv"), "header": True} for name, file in CLASSES.items()}
    paired.run("train", "job.yaml", f"data.train.pair_by={sources}", "data.memory=0.001K", "output=other", ranks=3)
    assert bits(paired, "other") == bits(paired, "run")


def test_weights_and_a_task_s_labels_go_by_the_longest_input(paired):
    paired.save(weights=(LONG > 0).astype(float))
    paired.run("train", "job.yaml", "data.train.weight=weights.npy")
    task = ["--given", "b", "--target", "a", "--metric", "retrieval", "--labels", "long.npy"]
    assert paired.result("evaluate", "run", *task)["rows"] == len(LONG)


def test_a_run_refuses_to_go_on_with_other_pairs(paired):
    paired.run("train", "job.yaml", "--stop-after", 5, status=STOPPED)
    paired.save(short=SHORT[::-1])
    assert "trained on" in paired.run("resume", "run", status=2).stderr


@pytest.mark.parametrize(
    ("override", "cause"),
    [
        ("data.train.pair_by.a=fewer.npy", '"a" has no row of the class "2", which "b" has'),
        ("data.train.pair_by.a=more.npy", '"b" has no row of the class "7", which "a" has'),
        ("data.train.pair_by.a=long.npy", "has 33 rows, but must have one for each of the 11"),
        ("data.train.pair_by.a=gaps.npy", "row 1 (counted from 0) has no value"),
        ("data.test.pair_by.b=null", 'data.test.pair_by has no file for the input "b"'),
        ("data.train.pair_by.c=long.npy", '"c" is not an input'),
        ("data.valid={fraction: 0.2}", "give data.valid files of its own"),
        ("data.test={folds: 3}", "give data.test files of its own"),
    ],
)
def test_what_cannot_be_paired_is_refused(paired, override, cause):
    paired.save(fewer=SHORT % 2, more=np.r_[7, SHORT[1:]], gaps=np.where(SHORT, SHORT, np.nan))
    assert cause in paired.refusal("train", "job.yaml", override)
