"""The replicated softmax through the command, against sums over its hidden states in NumPy."""

import functools
import itertools
import signal
import subprocess

import h5py
import numpy as np
import pytest
from scipy.special import comb, logsumexp
from support import INPUT, LAYER, PROGRAM, STOPPED, WEIGHT, environment

WORDS = 70
COUNTS = {"units": "replicated_softmax"}
ROWS = ["--data", "v=rows.npy"]


def documents(lengths, seed=0):
    """Each is on one of four topics."""
    topics = np.random.default_rng(0).dirichlet(np.full(WORDS, 0.2), 4)
    random = np.random.default_rng(seed)
    return np.array([random.multinomial(length, topics[random.integers(4)]) for length in lengths], np.float32)


class Model:
    def __init__(self, hidden, scale, values=(0, 1)):
        random = np.random.default_rng(1)
        self.w = random.normal(0, scale, (WORDS, hidden)).astype(np.float32)
        self.a = random.normal(0, 1, WORDS).astype(np.float32)
        self.b = random.normal(-(scale**2) / 2, 0.03, hidden).astype(np.float32)
        self.values = values

    @functools.cached_property
    def states(self):
        return np.array(list(itertools.product(self.values, repeat=len(self.b))), float)

    def write(self, work, rows, *overrides):
        work.save(w=self.w, a=self.a, b=self.b, rows=rows)
        work.write_job(len(self.b), {**COUNTS, "init": {"bias": "a.npy"}}, stages=[])
        work.run("train", "job.yaml", f"{LAYER}.init={{weight: w.npy, bias: b.npy}}", *overrides)

    def log_z(self, lengths, others=0):
        """`others` is what further inputs add to each hidden state."""
        per_word = self.states @ self.b + logsumexp(self.a + self.states @ self.w.T, axis=1)
        return logsumexp(np.outer(lengths, per_word) + others, axis=1)

    def log_weights(self, rows, fields=0):
        rows = rows.astype(float)
        fields = fields + rows @ self.w + np.outer(rows.sum(1), self.b)
        return rows @ self.a + logsumexp(fields @ self.states.T, axis=1)

    def log_probabilities(self, rows):
        return self.log_weights(rows) - self.log_z(rows.sum(1))


def by_length(result, key):
    return np.array([each[key] for each in result["by_length"]])


def test_exact_sums_give_each_row_the_log_z_of_its_length(work):
    model, rows = Model(15, 0.3), documents([0, 1, 7, 7, 40, 900, 5, 3000])
    rows[6] = np.nan
    model.write(work, rows)
    whole = np.delete(rows, 6, axis=0)
    expected = model.log_probabilities(whole)
    result = work.result("evaluate", "run", *ROWS)
    likelihood = result["log_likelihood"]
    assert by_length(result, "length").tolist() == [0, 1, 7, 40, 900, 3000]
    assert by_length(result, "value") == pytest.approx(model.log_z(by_length(result, "length")), rel=1e-6)
    assert (likelihood["rows"], likelihood["incomplete_rows"], likelihood["words"]) == (7, 1, 3955)
    assert likelihood["value"] == pytest.approx(expected.mean(), abs=0.005)
    assert likelihood["standard_error"] == pytest.approx(expected.std(ddof=1) / 7**0.5, rel=1e-5)
    assert likelihood["perplexity"] == pytest.approx(np.exp(-expected.sum() / 3955), rel=1e-5)
    assert work.array("score", "run", *ROWS)[:, 1] == pytest.approx(
        np.insert(expected, 6, np.nan), rel=1e-5, abs=1e-5, nan_ok=True
    )
    assert work.result("evaluate", "run")["log_z"]["value"] == pytest.approx(model.log_z([100])[0])


def test_the_sequences_of_a_length_have_probabilities_that_sum_to_one(work):
    pairs = np.eye(WORDS, dtype=np.float32)[:, None] + np.eye(WORDS, dtype=np.float32)
    Model(3, 1).write(work, pairs.reshape(-1, WORDS))
    assert logsumexp(work.array("score", "run", *ROWS)[:, 1]) == pytest.approx(0, abs=1e-5)


@pytest.mark.parametrize(("units", "values"), [("bernoulli", (0, 1)), ("spin", (-1, 1))])
def test_one_annealing_run_finds_every_length(work, units, values):
    model = Model(12, 0.2, values)
    model.write(work, documents([0, 1, 3, 10, 30, 100, 300, 3000]), f"{LAYER}.units={units}")
    result = work.result("evaluate", "run", *ROWS, "--steps", 200, "--chains", 256)
    exact = model.log_z(by_length(result, "length"))
    assert result["log_z"]["converged"]
    assert np.all((by_length(result, "low") - 1e-9 <= exact) & (exact <= by_length(result, "high") + 1e-9))
    assert np.all(by_length(result, "high") - by_length(result, "low") < 0.5)
    assert result["log_z"]["reverse"] == pytest.approx(exact.mean(), abs=0.1)


def test_a_narrow_peak_is_found_and_a_short_run_is_not_believed(work):
    """With every unit on, the first word takes over. With one off, the state is the worst of all."""
    model = Model(20, 0)
    model.w[0], model.a[0], model.b[:] = 10, -193.75, -0.05
    model.write(work, documents([2, 50]))
    on = np.arange(21)
    per_word = on * -0.05 + np.logaddexp(model.a[0] + 10 * on, logsumexp(model.a[1:]))
    exact = logsumexp(np.outer([2, 50], per_word), b=comb(20, on), axis=1)
    result = work.result("evaluate", "run", *ROWS, "--steps", 2, "--chains", 128)
    assert not result["log_z"]["converged"]
    result = work.result("evaluate", "run", *ROWS, "--steps", 200, "--chains", 128)
    assert by_length(result, "value") == pytest.approx(exact, abs=0.3)


def test_score_uses_the_lengths_that_have_been_evaluated(work):
    model, rows = Model(18, 0.1), documents([5, 60, 11])
    model.write(work, rows[:2])
    result = work.result("evaluate", "run", *ROWS, "--steps", 50)
    work.save(rows=rows)
    scores = work.array("score", "run", *ROWS)
    assert -scores[:2].sum(1) == pytest.approx(by_length(result, "value"))
    assert np.isnan(scores[2, 1])


def write_with_tags(work, model, rows):
    """Returns what the tags add to the hidden states, and to the rows' fields."""
    random = np.random.default_rng(2)
    u, tags = random.normal(0, 0.5, (5, len(model.b))).astype(np.float32), random.integers(2, size=(len(rows), 5))
    work.save(w=model.w, a=model.a, b=model.b, u=u, rows=rows, tags=tags)
    (work / "job.yaml").write_text(
        "output: run\nstages: []\nmodel:\n"
        "  pathways: {t: {}, v: {input: {units: replicated_softmax, init: {bias: a.npy}}}}\n"
        f"  fusion: [{{name: h, size: {len(model.b)}, from: [t, v],"
        " init: {weight: {t: u.npy, v: w.npy}, bias: b.npy}}]\n"
    )
    work.run("train", "job.yaml")
    return np.logaddexp(0, model.states @ u.T).sum(1), tags @ u


@pytest.mark.parametrize(("options", "tolerance"), [([], 1e-4), (["--steps", 200, "--chains", 128], 0.1)])
def test_counts_beside_another_input(work, options, tolerance):
    model, rows = Model(5, 0.2), documents([0, 4, 20, 4])
    others, fields = write_with_tags(work, model, rows)
    result = work.result("evaluate", "run", *ROWS, "--data", "t=tags.npy", *options)
    expected = model.log_weights(rows, fields) - model.log_z(rows.sum(1), others)
    assert result["log_z"]["converged"]
    assert by_length(result, "value") == pytest.approx(model.log_z([0, 4, 20], others), abs=tolerance)
    assert result["log_likelihood"]["value"] == pytest.approx(expected.mean(), abs=tolerance)
    assert "perplexity" not in result["log_likelihood"]


def stop_once_saved(work, command, is_far_enough):
    def progress():
        for path in (work / "run/evaluations").glob("*.h5"):
            with h5py.File(path, locking=False) as file:
                return is_far_enough(file)
        return False

    with subprocess.Popen(
        [PROGRAM, *command], cwd=work.folder, env=environment(), stderr=subprocess.DEVNULL
    ) as running:
        while running.poll() is None and not progress():
            pass
        running.send_signal(signal.SIGTERM)
    assert running.returncode == STOPPED


@pytest.mark.parametrize("with_tags", [False, True])
def test_annealing_resumes_on_other_ranks_to_the_same_bits(work, with_tags):
    model, rows = Model(6, 0.2), documents([3, 9, 20, 30])
    command = ["evaluate", "run", *ROWS, "--chains", "41", "--steps", "300" if with_tags else "800"]
    if with_tags:
        write_with_tags(work, model, rows)
        command += ["--data", "t=tags.npy"]
    else:
        model.write(work, rows)
    work.run("resume", "run", "checkpoint.every=0.01s")
    unbroken = work.result(*command)
    for path in (work / "run/evaluations").iterdir():
        path.unlink()
    stop_once_saved(work, command, lambda file: file["lengths/done" if with_tags else "ais/leg"][0] > 0)
    assert work.result(*command, ranks=2) == unbroken


@pytest.fixture
def corpus(work):
    lengths = np.random.default_rng(0).choice([0, 10, 40, 200], 300, p=[0.1, 0.2, 0.45, 0.25])
    work.save(train=documents(lengths), test=documents(lengths, seed=1))
    data = {"train": {"v": "train.npy"}, "test": {"v": "test.npy"}}
    work.write_job(6, COUNTS, data=data, stages=[{"updates": 3, "batch": 16}])
    return work


def test_the_defaults_learn_topics_and_samples_have_the_training_lengths(corpus):
    train, test = np.load(corpus / "train.npy"), np.load(corpus / "test.npy")
    unigram = np.exp(-test.sum(0) @ np.log((train.sum(0) + 1) / (train.sum() + WORDS)) / test.sum())
    result = corpus.result(
        "train", "job.yaml", "stages.0.updates=1200", "stages.0.sampler.sweeps=2", "evaluate=[exact]"
    )
    assert result["log_likelihood"]["perplexity"] < 0.7 * unigram
    for options in [], ["--temperatures", 2]:
        lengths = corpus.array("sample", "run", "--count", 2000, "--sweeps", 2, *options).sum(1)
        for length in (0, 10, 40, 200):
            assert (lengths == length).mean() == pytest.approx((train.sum(1) == length).mean(), abs=0.035)
    corpus.save(rows=np.full((1, WORDS), np.nan, np.float32))
    assert corpus.array("infer", "run", *ROWS, "--layer", "v").sum() == pytest.approx(40)


def test_weighted_rows_count_as_often_as_they_weigh(corpus):
    test, weights = np.load(corpus / "test.npy"), np.arange(300) % 4
    corpus.save(w=weights, rows=test.repeat(weights, axis=0))
    weighted = corpus.result("train", "job.yaml", "data.test.weight=w.npy", "evaluate=[exact]")
    repeated = corpus.result("evaluate", "run", *ROWS)
    for group, key in ("log_z", "value"), ("log_likelihood", "value"), ("log_likelihood", "perplexity"):
        assert weighted[group][key] == pytest.approx(repeated[group][key])


def test_samples_of_text_carry_the_vocabulary(corpus):
    (corpus / "text.txt").write_text("to be\nor not to be\nto\n")
    corpus.run("train", "job.yaml", "data={train: {v: {file: text.txt, format: text}}}")
    corpus.run("sample", "run", "--sweeps", 2, "-o", "out.csv")
    assert (corpus / "out.csv").read_text().startswith("row,be,not,or,to\n")


def test_lengths_that_would_overflow_are_refused(corpus):
    rows = documents([10] * 20 + [30000] * 100)
    corpus.save(train=rows)
    assert "at most 34" in corpus.refusal("check", "job.yaml", "stages.0.sampler.chains=35")
    corpus.run("check", "job.yaml", "stages.0.batch=34")
    corpus.save(w=np.eye(120)[0], train=documents([30000] + [10] * 119))
    corpus.run("check", "job.yaml", "stages.0.batch=100")
    assert "at most 34" in corpus.refusal("check", "job.yaml", "stages.0.batch=100", "data.train.weight=w.npy")
    rows[7, :2] = 20000
    corpus.save(test=rows)
    assert all(words in corpus.refusal("check", "job.yaml") for words in ("test.npy", "row 7", "32767", "log_counts"))
    corpus.run("train", "job.yaml", f"{INPUT}.preprocess=[log_counts]", "stages.0.batch=100")
    rows[3, 5] = np.nan
    corpus.save(rows=rows, train=rows)
    assert "row 3 (counted from 0): some counts are missing" in corpus.refusal("infer", "run", *ROWS, "-o", "out.npy")
    assert "row 3 (counted from 0): some counts are missing" in corpus.refusal(
        "check", "job.yaml", f"{INPUT}.preprocess=[log_counts]", "output=other"
    )


def chains_of(work, run):
    with h5py.File(max((work / run / "checkpoints").iterdir())) as file:
        return file["state/chains/v"][:].astype(int), file["state/chains/h"][:]


def test_chains_stand_for_all_lengths_and_move_only_to_a_peak_that_outweighs_them(work):
    """The peak adds 0.3 for each word, against the 2^20 states of the rest. No row is near it. The second word
    has more weight, but on a unit whose bias keeps it off."""
    model = Model(21, 0)
    model.w[0, :20], model.a[0], model.b[:] = 10, -194.3, -0.05
    model.w[1, 20], model.b[20] = 10, -20
    rows = documents([10] * 96 + [400] * 31 + [3000])
    rows[:, 1] += rows[:, 0]
    rows[:, 0] = 0
    model.write(work, rows)
    still = ["data.train.v=rows.npy", "stages=[{updates: 4, optimizer: {rate: 0}}]"]
    start = f"{LAYER}.init={{weight: w.npy, bias: b.npy}}"
    for run, setting in ("with", "scouts=1"), ("without", "scouts=0"):
        work.run("train", "job.yaml", start, *still, f"stages.0.sampler.{setting}", f"output={run}")
        words, hidden = chains_of(work, run)
        lengths = words.sum(1)
        assert np.sort(lengths) == pytest.approx(rows.sum(1), rel=0.15, abs=50)
        assert np.array_equal(hidden[:, :20].all(1), (lengths > 200) & (run == "with"))


@pytest.mark.parametrize(("units", "size"), [("spin", 70), ("softmax, states: 3", 6), ("binomial, trials: 2", 6)])
def test_scouts_search_other_hidden_units_beside_another_input(work, units, size):
    work.save(rows=documents([5, 400] * 20), tags=np.random.default_rng(0).integers(2, size=(40, 5)))
    (work / "job.yaml").write_text(
        "output: run\ndata: {train: {t: tags.npy, v: rows.npy}}\n"
        "stages: [{updates: 40, sampler: {method: fpcd, sweeps: 1, chains: 9}, optimizer: {rate: 0.1}}]\n"
        "model:\n  pathways: {t: {}, v: {input: {units: replicated_softmax}}}\n"
        f"  fusion: [{{name: h, size: {size}, from: [t, v], units: {units}}}]\n"
    )
    work.run("train", "job.yaml")
    work.run("train", "job.yaml", "stages.0.sampler.scouts=0", "output=none")
    assert not np.array_equal(work.parameters()[WEIGHT], work.parameters("none")[WEIGHT])


def test_bursts_of_words_leave_no_runaway_peak(work):
    random = np.random.default_rng(3)

    def bursty(count):
        lengths = random.lognormal(3.5, 1, count).astype(int)
        return np.array([random.multinomial(m, random.dirichlet(np.full(200, 0.1))) for m in lengths], np.float32)

    work.save(train=bursty(500), test=bursty(500))
    stage = {"updates": 600, "sampler": {"sweeps": 1}, "optimizer": {"rate": 0.03}}
    data = {"train": {"v": "train.npy"}, "test": {"v": "test.npy"}}
    work.write_job(14, COUNTS, data=data, stages=[stage], evaluate=["exact"])
    guarded, plain = (
        work.result("train", "job.yaml", f"stages.0.sampler.{setting}", f"output={run}")["log_likelihood"]["perplexity"]
        for run, setting in (("with", "method=pcd"), ("without", "scouts=0"))
    )
    assert guarded < 210 < plain  # every word is as likely as any other


def test_scouts_give_the_same_bits_on_any_ranks_and_are_refused_where_they_cannot_search(corpus):
    fast = ["stages.0.updates=150", "stages.0.optimizer.rate=0.1", "stages.0.sampler={sweeps: 1, scouts: 2}"]
    corpus.run("train", "job.yaml", *fast)
    corpus.run("train", "job.yaml", *fast, "output=three", ranks=3)
    corpus.run("train", "job.yaml", *fast, "stages.0.sampler.scouts=0", "output=none")
    assert corpus.bits() == corpus.bits("three") != corpus.bits("none")
    for change in "stages.0.dropout=0.1", f"{LAYER}.units=relu":
        assert "scouts need" in corpus.refusal("check", "job.yaml", *fast, change, "output=other")


def test_the_lengths_of_chains_do_not_pass_for_a_failure_to_mix(work):
    random = np.random.default_rng(0)
    work.save(train=random.poisson(random.integers(1, 20, size=(200, 1)), size=(200, 8)))
    work.write_job(2, {"units": "replicated_softmax"}, data={"train": {"v": "train.npy"}}, stages=[])
    work.run("train", "job.yaml")
    assert "takes 200 sweeps, in which" in work.run("sample", "run", "-n", 2, "-o", "out.npy").stderr
