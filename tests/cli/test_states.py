"""Files of spins, classes, words and sequences, on their way into a layer and out of it."""

import csv
import itertools

import numpy as np
import pytest
from scipy.special import logsumexp
from support import INPUT, LAYER, binary_rows

SOFTMAX, SPIN = f"{INPUT}.units=softmax", f"{INPUT}.units=spin"
TRAIN = ["train", "job.yaml", "data.test=null"]


def classes(rows=60, sites=4):
    """Indices from 0 to 3."""
    return binary_rows(rows, sites) * 2 + binary_rows(rows, sites, seed=1)


def write_fasta(path, rows, letters):
    path.write_text("".join(f">s{i}\n{''.join(letters[k] for k in row)}\n" for i, row in enumerate(rows)))


def table(work, *arguments):
    work.run(*arguments, "-o", "out.csv")
    return list(csv.reader((work / "out.csv").read_text().splitlines()))


def import_weights(work, units, source):
    """Returns the unnormalised log-probability of rows of the layer's own values."""
    random = np.random.default_rng(0)
    weight, bias = random.normal(size=(units, 3)), random.normal(size=units)
    work.save(w=weight, a=bias)
    work.write_job(3, {**source, "init": {"bias": "a.npy"}}, stages=[])
    work.run("train", "job.yaml", f"{LAYER}.init.weight=w.npy")
    return lambda rows: rows @ bias + np.logaddexp(0, rows @ weight).sum(1)


def test_imported_sites_score_and_fill_as_their_energy_says(work):
    log_weight = import_weights(work, 15, {"units": "softmax", "alphabet": "dna"})
    every = np.array(list(itertools.product(range(5), repeat=3)))
    one_hot = np.eye(5)[every].reshape(-1, 15)
    expected = log_weight(one_hot) - logsumexp(log_weight(one_hot))
    write_fasta(work / "every.fasta", every, "-ACGT")
    work.save(every=every, one_hot=one_hot, gap=[[1, 2, np.nan]], two=np.maximum(one_hot[:1], one_hot[1:2]))
    for data in [["v=every.fasta"], ["v=every.npy"], ["v=one_hot.npy", "--preprocessed"]]:
        assert work.array("score", "run", "--data", *data)[:, 1] == pytest.approx(expected, abs=1e-4)
    assert "site 2 needs one 1" in work.refusal("score", "run", "--data", "v=two.npy", "--preprocessed", "-o", "x.npy")

    header, filled = table(work, "infer", "run", "--data", "v=gap.npy", "--layer", "v")
    assert header[1:8] == ["v_0=-", "v_0=A", "v_0=C", "v_0=G", "v_0=T", "v_1=-", "v_1=A"]
    last = np.exp(expected[(every[:, :2] == [1, 2]).all(1)])
    assert np.array(filled[1:], float) == pytest.approx([*np.eye(5)[[1, 2]].flat, *last / last.sum()], abs=0.06)

    drawing = ["sample", "run", "-n", 4000, "--sweeps", 40]
    samples = work.array(*drawing).astype(int)
    assert np.eye(5)[samples].mean(0).ravel() == pytest.approx(np.exp(expected) @ one_hot, abs=0.03)
    assert work.array(*drawing, "--means").mean(0).ravel() == pytest.approx(np.exp(expected) @ one_hot, abs=0.03)
    work.run(*drawing, "-o", "out.fasta")
    write_fasta(work / "expected.fasta", samples, "-ACGT")
    assert (work / "out.fasta").read_text() == (work / "expected.fasta").read_text().replace(">s", ">v_")
    work.run("sample", "run", "--data", "v=every.fasta", "-o", "h.csv")
    work.run("sample", "run", "--data", "h={file: h.csv, id: id}", "-n", 2, "-o", "out.fasta")
    assert (work / "out.fasta").read_text().split()[:6:2] == [">s0_0", ">s0_1", ">s1_0"]
    assert "FASTA holds only" in work.refusal("sample", "run", "--means", "-o", "means.fasta")


def test_weights_need_whole_sites_of_known_states(work):
    work.save(w=np.ones((7, 3)))
    work.write_job(3, {"units": "softmax"}, stages=[])
    job = ["train", "job.yaml", f"{LAYER}.init.weight=w.npy"]
    assert "`states` or `alphabet`" in work.refusal(*job)
    assert "not whole sites of 3" in work.refusal(*job, f"{INPUT}.states=3")
    assert "distinct capitals" in work.refusal(*job, f"{INPUT}.alphabet=AAB")


def test_every_spelling_of_classes_trains_the_same_model(small):
    rows = classes()
    small.save(train=rows)
    write_fasta(small / "train.fasta", rows, "ACGT")
    (small / "train.csv").write_text("p,q,r,s\n" + "".join(",".join("wxyz"[k] * 2 for k in row) + "\n" for row in rows))
    small.run(*TRAIN, SOFTMAX)
    for run, *keys in [
        ("letters", "data.train.v=train.fasta", f"{INPUT}.alphabet=ACGT"),
        ("source", "data.train.v={file: train.fasta, alphabet: ACGT}"),
        ("words", "data.train.v={file: train.csv, header: true}"),
    ]:
        small.run(*TRAIN, SOFTMAX, *keys, f"output={run}", "--stop-after", 5, status=75)
        small.run("resume", run)
        assert small.bits(run) == small.bits()
    small.run(*TRAIN, SOFTMAX, "data.memory=1K", "output=ranks", ranks=2)
    assert small.bits("ranks") == small.bits()
    scores = small.array("score", "source", "--data", "v=train.fasta")
    assert (scores == small.array("score", "run", "--data", "v=train.npy")).all()

    header, *lines = table(small, "sample", "words", "--sweeps", 2)
    assert header == ["row", *"pqrs"]
    indices = small.array("sample", "run", "--sweeps", 2).astype(int)
    assert [line[1:] for line in lines] == [["wxyz"[k] * 2 for k in row] for row in indices]
    (small / "new.csv").write_text("ww,xx,yy,zz\nww,xx,yy,vv\n")
    assert '"vv"' in small.refusal("score", "words", "--data", "v=new.csv", "-o", "x.npy")
    for value in (4, 1.5, -1):
        small.save(new=[[0, 1, 2, 3], [0, 1, value, 3]])
        said = small.refusal("score", "run", "--data", "v=new.npy", "-o", "x.npy")
        assert "row 1" in said
        assert f"{value} in column 2 is not a class from 0 to 3" in said


def test_the_states_are_those_said_and_not_those_present(small):
    rows = classes().astype(float)
    write_fasta(small / "train.fasta", classes(), "ACGT")
    rows[:5, 1] = np.nan
    small.save(train=rows, labels=classes()[:, 0])

    def check(*keys):
        return small.result("check", "job.yaml", "data.test=null", "data.valid=null", SOFTMAX, *keys)

    assert check("data.train.v=train.fasta")["layers"][0]["shape"] == [4, 21]
    assert check("data.train.v=labels.npy", f"{INPUT}.states=9")["layers"][0]["shape"] == [9]
    assert check()["missing"] == {"v": {"rows": 0, "values": 5}}
    assert "21 letters" in small.refusal(*TRAIN, SOFTMAX, "data.train.v=train.fasta", f"{INPUT}.states=5")


@pytest.mark.parametrize(
    ("alphabet", "letters", "codes"),
    [("protein", "-ACD", "XBZJUO"), ("dna", "-ACG", "NRY"), ("-ACGTN", "-ACG", "RY")],
)
def test_ambiguous_letters_are_missing_sites(small, alphabet, letters, codes):
    rows = classes()
    rows[: len(codes), 1] = 4 + np.arange(len(codes))
    write_fasta(small / "train.fasta", rows, letters + codes)
    small.save(train=np.where(rows < 4, rows, np.nan))
    job = [*TRAIN, SOFTMAX, f"{INPUT}.alphabet={alphabet}"]
    small.run(*job)
    assert f"missing sites: {len(codes)}" in small.run(*job, "data.train.v=train.fasta", "output=letters").stderr
    assert small.bits("letters") == small.bits()


@pytest.mark.parametrize("units", ["replicated_softmax", "binomial, trials: 30", "gaussian"])
def test_only_softmax_inputs_take_an_alignment(small, units):
    write_fasta(small / "train.fasta", classes(), "ACGT")
    assert "`units: softmax`" in small.refusal(*TRAIN, f"{INPUT}={{units: {units}}}", "data.train.v=train.fasta")


def test_imported_spins_score_as_their_energy_says(work):
    log_weight = import_weights(work, 5, {"units": "spin"})
    every = np.array(list(itertools.product([-1, 1], repeat=5)))
    work.save(every=every, bits=every > 0)
    for data in [["v=every.npy"], ["v=every.npy", "--preprocessed"], ["v=bits.npy", "--preprocessed"]]:
        scores = work.array("score", "run", "--data", *data)[:, 1]
        assert scores == pytest.approx(log_weight(every) - logsumexp(log_weight(every)), abs=1e-4)


def test_spins_come_out_as_the_file_spelt_them(small):
    bits = binary_rows(60, 8).astype(int)
    small.save(signs=2 * bits - 1, bits=bits, grey=255 * bits, soft=0.1 + 0.8 * bits)
    grey = f"{INPUT}.preprocess=[{{scale: 255}}, {{binarize: {{}}}}]"
    samples = {}
    for name, *keys in [("signs",), ("bits",), ("grey", grey)]:
        small.run(*TRAIN, SPIN, f"{LAYER}.units=spin", f"data.train.v={name}.npy", f"output={name}", *keys)
        assert small.bits(name) == small.bits("signs")
        samples[name] = small.array("sample", name, "--sweeps", 2)
    assert set(samples["bits"].flat) == {0, 1}
    assert (samples["signs"] == 2 * samples["bits"] - 1).all()
    assert (samples["grey"] == 255 * samples["bits"]).all()
    small.run(*TRAIN, SPIN, "data.train.v=soft.npy", f"{INPUT}.preprocess=[{{binarize: {{method: sample}}}}]")

    small.save(hidden=small.array("sample", "signs", "--split", "train"))
    found = small.parameters("signs")
    means = np.tanh(np.load(small / "hidden.npy") @ found["connections/v-h/weight"].T + found["layers/v/bias"])
    assert small.array("infer", "signs", "--data", "h=hidden.npy") == pytest.approx(means, abs=1e-5)

    mixed = 2 * bits - 1
    mixed[7, 3] = 0
    small.save(train=mixed)
    said = small.refusal(*TRAIN, SPIN, "output=mixed")
    assert "row 7" in said
    assert "0 in column 3 is neither -1 nor 1" in said


@pytest.mark.parametrize(
    ("units", "value", "advice"),
    [
        ("binomial, trials: 1", 4, "raise `trials`"),
        ("binomial, trials: 3", 0.5, "take fractions"),
        ("relu", -1, "gaussian units take negative"),
        ("replicated_softmax", 40000, "log_counts"),
        ("spin", 3, "binarize"),
    ],
)
def test_a_value_that_does_not_fit_gets_advice_for_its_units(small, units, value, advice):
    small.save(train=np.full((20, 3), value))
    assert advice in small.refusal(*TRAIN, f"{INPUT}={{units: {units}}}")
