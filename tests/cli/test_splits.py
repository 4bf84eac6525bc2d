"""Rows held out of the training data, and the names of columns."""

import json

import numpy as np
import pytest

ROWS, BITS = 600, 10
CLASSES = np.repeat([0, 1, 2], [480, 100, 20])
GROUPS = np.arange(ROWS) // 5  # each is of one class


@pytest.fixture
def numbered(work):
    """Each row spells its own number, and the model copies a row into its hidden layer."""
    work.save(train=(np.arange(ROWS)[:, None] >> np.arange(BITS)) & 1, classes=CLASSES)
    work.save(w=20 * np.eye(BITS), b=np.full(BITS, -10.0))
    (work / "groups.csv").write_text("age,patient\n" + "".join(f"40,p{group}\n" for group in GROUPS))
    work.write_job(BITS, data={"train": {"v": "train.npy"}}, stages=[])
    return work


def rows_of(work, split, run, *overrides):
    work.run(
        "train", "job.yaml", "model.pathways.v.layers.0.init={weight: w.npy, bias: b.npy}", f"output={run}", *overrides
    )
    return work.array("infer", run, "--split", split).round().astype(int) @ (1 << np.arange(BITS))


def test_a_stratified_fraction_has_each_class_in_proportion(numbered):
    held = rows_of(numbered, "valid", "run", "data.valid={fraction: 0.25, stratify: classes.npy}")
    assert list(np.bincount(CLASSES[held])) == [120, 25, 5]


def test_classes_of_one_row_are_dealt_out_evenly(numbered):
    numbered.save(classes=np.arange(ROWS))
    assert abs(len(rows_of(numbered, "valid", "run", "data.valid={fraction: 0.1, stratify: classes.npy}")) - 60) <= 2


@pytest.mark.parametrize("keys", ["", ", stratify: classes.npy, group: {file: groups.csv, columns: patient}"])
def test_folds_take_every_row_once(numbered, keys):
    folds = [rows_of(numbered, "valid", f"f{k}", f"data.valid={{folds: 4, fold: {k}{keys}}}") for k in range(4)]
    assert sorted(np.concatenate(folds)) == list(range(ROWS))
    assert [len(fold) for fold in folds] == [150] * 4
    if keys:
        assert all(len(set(GROUPS[fold])) == 30 for fold in folds)
        assert all(list(np.bincount(CLASSES[fold])) == [120, 25, 5] for fold in folds)


def test_no_group_is_in_two_splits(numbered):
    group = "group: {file: groups.csv, columns: patient}"
    overrides = [f"data.valid={{fraction: 0.2, {group}}}", f"data.test={{fraction: 0.2, {group}}}"]
    found = [set(GROUPS[rows_of(numbered, split, "run", *overrides)]) for split in ("train", "valid", "test")]
    assert [len(groups) for groups in found] == [72, 24, 24]
    assert len(set.union(*found)) == 120


@pytest.mark.parametrize(
    ("split", "cause"),
    [
        ("{folds: 4, fold: 4}", "fold counts from 0"),
        ("{folds: 4, fraction: 0.1}", "fraction"),
        ("{fold: 1}", "folds"),
        ("{stratify: classes.npy}", "needs a fraction or folds"),
        ("{fraction: 0.1, group: groups.csv}", "must be one column"),
        ("{fraction: 0.1, group: {file: groups.csv, columns: age}}", "leaves no rows"),
    ],
)
def test_a_split_that_makes_no_sense_is_refused(numbered, split, cause):
    assert cause in numbered.refusal("train", "job.yaml", f"data.valid={split}")


def test_status_averages_the_folds_of_each_setting(numbered):
    values = {}
    for seed in (1, 2):
        for fold in range(3):
            keys = [
                f"seed={seed}",
                f"data.valid={{folds: 3, fold: {fold}}}",
                "stages=[{updates: 9}]",
                "evaluate=[exact]",
            ]
            result = numbered.result("train", "job.yaml", *keys, f'output="sweep/data.valid.fold={fold},seed={seed}"')
            values.setdefault(seed, []).append(result["log_likelihood"]["value"])
    for run in json.loads(numbered.run("status", "sweep", "--json").stdout):
        expected = values[int(run["run"][-1])]
        assert run["folds"]["count"] == 3
        assert run["folds"]["log_likelihood"] == pytest.approx(np.mean(expected))
        assert run["folds"]["standard_error"] == pytest.approx(np.std(expected, ddof=1) / 3**0.5, rel=1e-4)
    assert numbered.run("status", "sweep").stdout.count("mean of 3 folds") == 2


def test_columns_in_another_order_are_refused(work):
    (work / "train.csv").write_text("a,b,c\n" + "1,0,0\n1,1,0\n" * 5)
    (work / "other.csv").write_text("a,c,b\n1,0,1\n")
    work.write_job(2, data={"train": {"v": "train.csv"}}, stages=[{"updates": 5}])
    assert 'is "c", but in the training data it is "b"' in work.refusal("train", "job.yaml", "data.test.v=other.csv")
    work.run("train", "job.yaml")
    assert "put them in order" in work.refusal("infer", "run", "--data", "other.csv", "-o", "out.npy")
    (work / "renamed.csv").write_text("A,B,d\n1,1,0\n")
    assert 'is "d", but in the training data it is "c"' in work.refusal(
        "score", "run", "--data", "renamed.csv", "-o", "out.npy"
    )
    work.run("score", "run", "--data", "v={file: renamed.csv, columns: [A, B, d]}", "-o", "out.npy")
    ordered = work.array("infer", "run", "--data", "v={file: other.csv, columns: [a, b, c]}")
    np.testing.assert_array_equal(ordered[0], work.array("infer", "run", "--split", "train")[1])
    work.run("sample", "run", "-o", "samples.csv")
    assert (work / "samples.csv").read_text().startswith("row,a,b,c\n")
