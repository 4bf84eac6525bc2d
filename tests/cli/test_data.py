"""Data on its way to a model: missing values, sparse files, joins, words, and fitted steps on any number of ranks."""

import numpy as np
import pytest
import scipy.sparse
import yaml
from support import INPUT, STOPPED, binary_rows, datasets

KINDS = {"file": "kinds.csv", "header": False}
STAGES = [{"updates": 8, "batch": 10}]


def write_job(work, inputs, train, **data):
    model = {
        "pathways": {name: {"input": keys} for name, keys in inputs.items()},
        "fusion": [{"name": "h", "size": 4, "from": list(inputs)}],
    }
    job = {"output": "run", "model": model, "data": {"train": train, **data}, "stages": STAGES}
    (work / "job.yaml").write_text(yaml.safe_dump(job, sort_keys=False))


def write_table(path, ids, rows):
    lines = [["id", *(f"c{i}" for i in range(len(rows[0])))]]
    lines += [[name, *("" if np.isnan(x) else str(x) for x in row)] for name, row in zip(ids, rows, strict=True)]
    path.write_text("".join(",".join(line) + "\n" for line in lines))
    return {"file": path.name, "id": "id"}


def saved(work, run, *groups):
    found = datasets(work / run / "model.h5")
    return {name: np.array(values).tobytes() for name, values in found.items() if name.startswith(groups or "model")}


def train(work, run, *overrides, **options):
    return work.run("train", "job.yaml", f"output={run}", *overrides, **options)


def smoothed_means(rows):
    return (np.nansum(rows, axis=0) + 1) / (np.isfinite(rows).sum(axis=0) + 2)


def with_gaps(rows, seed=0):
    return np.where(np.random.default_rng(seed).random(rows.shape) < 0.1, np.nan, rows)


@pytest.mark.parametrize("levels", [1, 255, 1000])
def test_missing_values_are_counted_and_left_out_of_means(work, levels):
    rows = np.random.default_rng(1).integers(levels + 1, size=(900, 70)) / levels
    rows[600:] = with_gaps(rows[600:])  # after the first slab
    rows[-1] = np.nan
    work.save(rows=rows)
    write_job(work, {"v": {}}, {"v": "rows.npy"})
    count = int(np.isnan(rows[:-1]).sum())
    assert work.result("check", "job.yaml")["missing"] == {"v": {"rows": 1, "values": count}}
    assert f"1 of 900 training rows, and lacks {count} values" in train(work, "run").stderr
    assert datasets(work / "run/model.h5")["inputs/v/mean"] == pytest.approx(smoothed_means(rows), rel=1e-6)


def test_what_is_always_missing_is_refused(work):
    rows = binary_rows(30, 70).astype(float)
    rows[:, 66] = np.nan
    work.save(rows=rows, none=rows * np.nan)
    write_job(work, {"v": {}}, {"v": "rows.npy"})
    assert "rows.npy: column 66 " in work.refusal("check", "job.yaml")
    assert '"v" is missing in every training row' in work.refusal("check", "job.yaml", "data.train.v=none.npy")


SPARSE = {
    "ones": ({}, lambda counts: counts > 0),
    "bits_are_smaller": ({}, lambda counts: binary_rows(*counts.shape)),
    "thresholded": ({"preprocess": [{"binarize": {"threshold": 99}}]}, lambda counts: counts),
    "bytes": ({"preprocess": [{"scale": 255}, {"binarize": {"method": "sample"}}]}, lambda counts: counts),
    "bytes_then_floats": ({}, lambda counts: np.vstack([counts[:-1] / 255, counts[-1:] / 301])),
    "gaps": ({}, lambda counts: np.where(counts > 240, np.nan, counts > 0)),
    "fitted": ({"units": "gaussian", "preprocess": ["log_counts", "standardize"]}, lambda counts: counts),
}


@pytest.mark.parametrize("case", SPARSE)
def test_a_sparse_file_gives_the_bits_and_fingerprint_of_a_dense_one(work, case):
    keys, make = SPARSE[case]
    random = np.random.default_rng(2)
    rows = make(random.integers(256, size=(60, 2100)) * (random.random((60, 2100)) < 0.005)).astype(np.float32)
    work.save(dense=np.where(rows == 0, -0.0, rows))
    scipy.sparse.save_npz(work / "sparse.npz", scipy.sparse.csr_matrix(rows))
    write_job(work, {"v": keys}, {"v": "dense.npy"}, valid={"fraction": 0.2})
    train(work, "dense")
    train(work, "sparse", "data.train.v=sparse.npz")
    everything = ("model", "inputs", "fingerprints")
    assert saved(work, "sparse", *everything) == saved(work, "dense", *everything)
    held = work.result("check", "job.yaml", "data.train.v=sparse.npz")["node_bytes"]
    assert case == "fitted" or held <= min(8 * (np.count_nonzero(rows) + 62), 60 * 264 + 8)


def test_the_fingerprint_tells_values_and_their_order_apart(work):
    rows = np.zeros((3, 2100))
    rows[0, 5] = rows[1, 7] = 200
    work.save(rows=rows)
    write_job(work, {"v": {"preprocess": ["binarize"]}}, {"v": "rows.npy"})
    train(work, "run")
    for other in (rows[[1, 0, 2]], np.roll(rows, 1024, axis=1), rows + (rows > 0), np.vstack([rows, rows[2]])):
        work.save(rows=other)
        assert "not those that the run was trained on" in work.refusal("train", "job.yaml")


@pytest.fixture
def cohort(work):
    """Tables a and b of 40 people, which lack some and have them in different orders; and the same, aligned."""
    random = np.random.default_rng(3)
    ids = np.array([f"p{i}" for i in random.permutation(40)])
    a, b = with_gaps(binary_rows(40, 5)), random.normal(size=(40, 3)).round(2)
    in_b = [*random.permutation(range(6, 33)), *range(33, 40)]
    tables = {"a": write_table(work / "a.csv", ids[:33], a[:33]), "b": write_table(work / "b.csv", ids[in_b], b[in_b])}
    a[33:] = b[:6] = np.nan
    classes = random.integers(3, size=40)
    write_table(work / "classes.csv", [*ids[::-1], "stranger"], [*classes[::-1, None], [1]])
    work.save(a=a, b=b, classes=classes)
    write_job(work, {"a": {}, "b": {"units": "gaussian"}}, tables)
    return work


def test_joined_files_give_the_bits_of_aligned_ones(cohort):
    assert cohort.result("check", "job.yaml")["missing"]["b"] == {"rows": 6, "values": 0}
    train(cohort, "joined", "data.valid={fraction: 0.25, stratify: {file: classes.csv, id: id}}")
    train(cohort, "aligned", "data.valid={fraction: 0.25, stratify: classes.npy}", "data.train={a: a.npy, b: b.npy}")
    assert saved(cohort, "joined") == saved(cohort, "aligned")


@pytest.mark.parametrize(
    ("override", "cause"),
    [
        ("data.train.b=b.npy", "b.npy has 40 rows, but the file before it has 33"),
        ("data.train.b={file: twice.csv, id: id}", 'the id "p1" in rows 0 and 2'),
        ("data.train.b={file: others.csv, id: id}", "others.csv shares no id"),
        ("data.valid={fraction: 0.2, group: classes.npy}", "classes.npy: has no ids"),
        ("data.valid={fraction: 0.2, group: {file: others.csv, id: id}}", "others.csv: has no row with the id"),
    ],
)
def test_files_that_cannot_be_paired(cohort, override, cause):
    write_table(cohort / "twice.csv", ["p1", "p2", "p1"], [[1], [2], [3]])
    write_table(cohort / "others.csv", ["P1", "P2"], [[1], [2]])
    assert cause in cohort.refusal("check", "job.yaml", override)


def test_the_model_keeps_the_words_of_its_training_files(work):
    (work / "train.txt").write_text("red fish\nblue fish\nred bird\nold bird\n")
    (work / "kinds.csv").write_text("wet\nwet\ndry\ndry\n")
    (work / "new.txt").write_text("fish unheard old\n")
    (work / "new.csv").write_text("wet\n")
    write_job(work, {"text": {}, "kind": {}}, {"text": {"file": "train.txt", "format": "text"}, "kind": KINDS})
    train(work, "run")
    model = datasets(work / "run/model.h5")
    words = model["inputs/text/words"].decode().split()
    assert (sorted(words), model["inputs/kind/words"]) == (["bird", "blue", "fish", "old", "red"], b"dry\nwet")
    field = model["model/layers/h/bias"] + model["model/connections/kind-h/weight"][0]
    field += np.isin(words, ["fish", "old"]) @ model["model/connections/text-h/weight"]
    found = work.array(
        "infer", "run", "--data", "text={file: new.txt, format: text}", "--data", "kind={file: new.csv, header: false}"
    )
    assert found[0] == pytest.approx(1 / (1 + np.exp(-field)), abs=1e-5)
    assert 'words, such as "dry"' in work.refusal(
        "check", "job.yaml", "output=x", "model.pathways.kind.input.units=gaussian"
    )


def test_a_names_file_is_not_needed_after_training(work):
    (work / "kinds.csv").write_text("wet\nwet\ndry\n")
    (work / "names.txt").write_text("wet\ndry\n")
    write_job(work, {"v": {}}, {"v": {**KINDS, "names": "names.txt"}})
    train(work, "whole")
    train(work, "run", "--stop-after", 3, status=STOPPED)
    (work / "names.txt").unlink()
    work.run("resume", "run")
    assert saved(work, "run", "model", "inputs") == saved(work, "whole", "model", "inputs")


def test_steps_are_fitted_to_the_training_rows_alone(work):
    rows = np.random.default_rng(4).normal(5, 2, size=(50, 3))
    rows[25:] += 100
    work.save(rows=rows, halves=np.arange(50) // 25)
    keys = {"units": "gaussian", "preprocess": ["standardize"]}
    write_job(work, {"v": keys}, {"v": "rows.npy"}, test={"fraction": 0.5, "group": "halves.npy"})
    train(work, "run")
    mean = datasets(work / "run/model.h5")["inputs/v/preprocess/0/mean"]
    half = rows[25:] if mean[0] > 50 else rows[:25]
    assert mean == pytest.approx(half.mean(axis=0))
    work.save(standard=(rows - half.mean(axis=0)) / half.std(axis=0))
    given = work.array("infer", "run", "--data", "standard.npy", "--preprocessed")
    assert work.array("infer", "run", "--data", "rows.npy") == pytest.approx(given, abs=1e-4)


def test_a_run_goes_on_with_the_steps_that_it_fitted(work):
    """The mask is gone by then, so nothing can be fitted again. The rows are enough to be put in shared memory."""
    rows = np.random.default_rng(5).normal(size=(40001, 9)).cumsum(axis=1)
    rows[-3] = np.nan  # so that the last rank's share needs another encoding than the others'
    work.save(rows=rows, mask=np.arange(9) > 0)
    keys = {"preprocess": [{"mask": "mask.npy"}, "standardize", "whiten", "binarize"]}
    write_job(work, {"v": keys}, {"v": "rows.npy"}, valid={"fraction": 0.1})
    train(work, "whole", "checkpoint={every: 2, keep: 9}", ranks=3)
    (work / "mask.npy").unlink()
    work.run("resume", "whole/checkpoints/update-000000000000002.h5", "output=run", "--stop-after", 5, status=STOPPED)
    without_shared_memory = {"OMPI_MCA_osc_sm_backing_directory": str(work / "nowhere")}
    work.run("resume", "run", ranks=2, env=without_shared_memory)
    assert saved(work, "run", "model", "inputs") == saved(work, "whole", "model", "inputs")


def test_submit_fits_nothing(work):
    """Whitened values do not fit these units, which only a fit can show."""
    work.save(rows=binary_rows(40, 6))
    write_job(work, {"v": {"preprocess": [{"whiten": {"method": "pca", "components": 2}}]}}, {"v": "rows.npy"})
    assert "does not fit the bernoulli units" in work.refusal("check", "job.yaml")
    assert "#SBATCH" in work.run("submit", "job.yaml", "--dry-run").stdout


def test_patches_go_by_their_pictures(work):
    """Each picture has its own size, and values that tell which it is."""
    random = np.random.default_rng(6)
    (work / "all").mkdir()
    for i in range(6):
        pixels = random.integers(40 * i, 40 * i + 40, size=(5 + i, 9 - i), dtype=np.uint8)
        (work / f"all/p{i}.pgm").write_bytes(b"P5 %d %d 255\n" % pixels.shape[::-1] + pixels.tobytes())
    labels = write_table(work / "labels.csv", [f"p{i}" for i in range(5, -1, -1)], np.eye(6, dtype=int)[::-1])
    keys = {"preprocess": [{"patches": {"size": [2, 2], "count": 7}}, {"scale": 255}]}
    write_job(work, {"v": keys, "label": {}}, {"v": "all/{id}.pgm", "label": labels}, test={"fraction": 0.33})
    assert work.result("check", "job.yaml")["rows"] == {"train": 28, "test": 14}
    train(work, "run")
    model = datasets(work / "run/model.h5")
    counts = (model["inputs/label/mean"] * 30 - 1).round()
    assert sorted(counts) == [0, 0, 7, 7, 7, 7]
    assert (model["inputs/v/mean"] * 30 - 1) * 255 / 28 == pytest.approx(counts @ np.arange(20, 240, 40) / 28, abs=8)

    every = work.array("infer", "run", "--data", "v=all/{id}.pgm", "--data", "label={file: labels.csv, id: id}")
    (work / "all/p0.pgm").unlink()
    fewer = work.array("infer", "run", "--data", "v=all/{id}.pgm", "--data", "label={file: labels.csv, id: id}")
    np.testing.assert_array_equal(fewer[:35], every[7:])


def test_the_standard_error_of_patches_goes_by_their_pictures(work):
    work.save(rows=(np.random.default_rng(1).random((8, 6, 6)) < np.linspace(0, 0.5, 8)[:, None, None]))
    write_job(work, {"v": {"preprocess": [{"patches": {"size": [2, 2], "count": 30}}]}}, {"v": "rows.npy"})
    train(work, "run")
    means = work.array("score", "run", "--split", "train")[:, 1].reshape(8, 30).mean(1)
    found = work.result("evaluate", "run", "--split", "train")["log_likelihood"]
    assert (found["rows"], found["value"]) == (240, pytest.approx(means.mean(), abs=1e-5))
    assert found["standard_error"] == pytest.approx(means.std(ddof=1) / 8**0.5, rel=1e-3)


def test_held_out_documents_do_not_choose_the_vocabulary(work):
    """Each document has a word of its own, so that the training ones are just the commonest there."""
    (work / "all.txt").write_text("".join(f"w{i:02} " * (1 + i % 3) + "\n" for i in range(20)))
    source = {"file": "all.txt", "format": "text", "width": 10}
    write_job(work, {"v": {"units": "replicated_softmax"}}, {"v": source}, test={"fraction": 0.5})
    train(work, "run")
    work.run("infer", "run", "--split", "train", "-o", "rows.csv")
    rows = np.loadtxt(work / "rows.csv", delimiter=",", skiprows=1, usecols=0)
    assert datasets(work / "run/model.h5")["inputs/v/words"].decode().split() == [f"w{i:02.0f}" for i in rows]
    work.run("resume", "run", "stages.0.updates=400", ranks=2)


def test_rows_of_another_shape_are_refused(work):
    work.save(rows=binary_rows(20, 12).reshape(-1, 3, 4), turned=binary_rows(20, 12).reshape(-1, 4, 3))
    write_job(work, {"v": {}}, {"v": "rows.npy"}, test={"v": "turned.npy"})
    assert 'each row is 4 x 3, but those of "v" are 3 x 4' in work.refusal("check", "job.yaml")
    work.run("check", "job.yaml", f"{INPUT}.shape=12")


def test_a_run_refuses_to_go_on_with_another_mask(work):
    work.save(rows=binary_rows(30, 6), mask=np.arange(6) > 0, same=np.arange(6), other=np.arange(6) < 5)
    write_job(work, {"v": {"preprocess": [{"mask": "mask.npy"}]}}, {"v": "rows.npy"})
    train(work, "run")
    key = "model.pathways.v.input.preprocess.0.mask"
    assert "other.npy is not the mask that the run began with" in work.refusal("train", "job.yaml", f"{key}=other.npy")
    work.save(short=np.ones(5))
    assert "short.npy" in work.refusal("train", "job.yaml", f"{key}=short.npy")
    train(work, "run", f"{key}=same.npy")


def test_a_threshold_does_not_run_words_together(work):
    (work / "people.csv").write_text("smoker,sex\nyes,M\nno,F\nyes,F\n")
    write_job(work, {"v": {"preprocess": ["binarize"]}}, {"v": {"file": "people.csv", "header": True}})
    assert "more than two words" in work.refusal("check", "job.yaml")
    work.run("check", "job.yaml", "data.train.v.columns=smoker")


@pytest.mark.parametrize("units", ["bernoulli", "gaussian"])
def test_words_can_be_left_out_of_a_converted_table(work, units):
    (work / "people.csv").write_text("a,b,kind\n1,0,x\n0,1,y\n1,1,z\n")
    work.run("convert", "v=people.csv", "-o", "people.h5")
    write_job(work, {"v": {"units": units}}, {"v": {"file": "people.h5", "columns": ["a", "b"]}})
    work.run("check", "job.yaml")
    assert "words" in work.refusal("check", "job.yaml", "data.train.v=people.h5")


def test_results_tell_which_rows_were_held_out(work):
    work.save(rows=binary_rows(30, 16))
    write_job(work, {"v": {}}, {"v": "rows.npy"}, test={"fraction": 0.3})
    train(work, "run")
    work.run("score", "run", "--split", "test", "-o", "test.csv")
    held = np.loadtxt(work / "test.csv", delimiter=",", skiprows=1)
    assert np.array_equal(held[:, 1:], work.array("score", "run", "--data", "v=rows.npy")[held[:, 0].astype(int)])


def test_results_of_rows_with_gaps_and_of_preprocessed_rows(work):
    rows = np.random.default_rng(6).normal(size=(30, 3))
    rows[0, 0] = np.nan
    work.save(rows=rows)
    write_job(work, {"v": {"units": "gaussian", "preprocess": ["standardize"]}}, {"v": "rows.npy"})
    train(work, "run")
    work.run("score", "run", "--split", "train", "-o", "scores.csv")
    assert (work / "scores.csv").read_text().splitlines()[1] == "0,NaN,NaN"
    result = work.result("evaluate", "run", "--data", "v=rows.npy", "--preprocessed")
    assert result["log_likelihood"]["space"] == "preprocessed"
