"""Task metrics against NumPy, and words as results."""

import csv
import functools
import shutil

import numpy as np
import pytest
import yaml
from graphs import WORDS, Graph, Layer, each_row
from support import Workspace

ROWS = 300  # more than a rank takes at a time
TAGS = ["sky", "polar bear", "=cmd()", 'a"b', "été", "sea"]
LAYERS = {
    "real": Layer("gaussian", 2),
    "tags": Layer("bernoulli", len(TAGS)),
    "topic": Layer("softmax", 1),
    "sites": Layer("softmax", 2),
    "spins": Layer("spin", 2),
    "words": Layer("replicated_softmax", 1),
    "middle": Layer("spin", 3, ("real", "words")),
    "top": Layer("spin", 4, ("middle", "tags", "topic", "sites", "spins")),
}
GRAPH = Graph(LAYERS).randomised(0.5)
WHOLE = GRAPH.some_rows(ROWS)
WEIGHTS = np.random.default_rng(1).integers(4, size=ROWS).astype(float)


def with_gaps():
    rows = {name: values.astype(float) for name, values in WHOLE.items()}
    rows["real"][:7] = rows["tags"][5:20] = rows["topic"][30:34] = rows["sites"][40:42] = np.nan
    rows["real"][50:60, 0] = rows["tags"][60:90, :2] = rows["sites"][90:99, :3] = np.nan
    rows["words"][:, 0] += np.arange(ROWS) % 3
    return rows


TEST = with_gaps()


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    work = Workspace(tmp_path_factory.mktemp("tasks"))
    GRAPH.write_job(work, WHOLE)
    job = yaml.safe_load((work / "job.yaml").read_text())
    job["model"]["pathways"]["topic"]["input"]["role"] = "label"
    for name, words in {"tags": TAGS, "topic": ["art", "war", "law"], "words": ["a", "b", "c"]}.items():
        (work / f"{name}.names").write_text("\n".join(words) + "\n")
        job["data"]["train"][name] = {"file": f"{name}.npy", "names": f"{name}.names"}
    for name, rows in TEST.items():
        values = rows.reshape(ROWS, -1, 3) @ np.arange(3) if LAYERS[name].units == "softmax" else rows
        work.save(**{f"test_{name}": values})
    work.save(weights=WEIGHTS)
    job["data"]["test"] = {"weight": "weights.npy", **{name: f"test_{name}.npy" for name in TEST}}
    (work / "job.yaml").write_text(yaml.safe_dump(job, sort_keys=False))
    work.run("train", "job.yaml")
    return work


@functools.cache
def means(work, layer, given):
    return work.array("infer", "run", "--data", f"{given}=test_{given}.npy", "--layer", layer).astype(float)


def shows(name):
    return ~np.isnan(TEST[name]).all(1)


def assert_figures(found, scores, weights=WEIGHTS):
    kept = ~np.isnan(scores)
    scores, weights, count = scores[kept], weights[kept], kept.sum()
    mean = np.average(scores, weights=weights)
    error = np.linalg.norm(weights * (scores - mean)) / weights.sum() * np.sqrt(count / (count - 1))
    assert (found["rows"], found["left_out"]) == (count, len(kept) - count)
    assert [found["value"], found["standard_error"]] == pytest.approx([mean, error], rel=1e-5)


def classification(predicted, truth):
    predicted, truth = (each.reshape(-1, 3)[~np.isnan(truth[::3])] for each in (predicted, truth))
    return np.mean(predicted.argmax(1) != truth.argmax(1))


def precision(top):
    def score(predicted, truth):
        known = ~np.isnan(truth)
        return np.mean(truth[known][np.argsort(-predicted[known], kind="stable")[:top]] > 0)

    return score


def fill_in(predicted, truth):
    return np.nanmean((predicted - truth) ** 2)


def fill_in_words(predicted, truth):
    return fill_in(predicted * truth.sum() / predicted.sum(), truth)


@pytest.mark.parametrize(
    ("given", "target", "options", "score"),
    [
        ("real", "topic", [], classification),
        ("tags", "sites", [], classification),
        ("real", "tags", [], precision(5)),
        ("real", "tags", ["--top", 2], precision(2)),
        ("real", "words", ["--top", 1], precision(1)),
        ("tags", "spins", ["--metric", "precision", "--top", 1], precision(1)),
        ("tags", "real", [], fill_in),
        ("real", "spins", [], fill_in),
        ("real", "words", ["--metric", "fill_in"], fill_in_words),
    ],
)
def test_a_metric_scores_what_infer_predicts_from_the_given_input_alone(made, given, target, options, score):
    found = made.result("evaluate", "run", "--given", given, "--target", target, *options)

    def scores(predictions):
        rows = zip(predictions, TEST[target], shows(given) & shows(target), strict=True)
        return np.array([score(predicted, truth) if counts else np.nan for predicted, truth, counts in rows])

    assert len(np.unique(means(made, target, given)[:, :3].argmax(1))) > 1
    assert_figures(found, scores(means(made, target, given)))
    usual = scores([WHOLE[target].mean(0)] * ROWS)
    kept = ~np.isnan(usual)
    assert found["baseline"]["rows"] == found["rows"]
    assert found["baseline"]["value"] == pytest.approx(np.average(usual[kept], weights=WEIGHTS[kept]), rel=1e-3)


def test_classes_agree_with_enumeration(work):
    layers = {"a": Layer("spin", 3), "b": Layer("spin", 1), "c": Layer("softmax", 1)}
    graph = Graph({**layers, "h": Layer("spin", 2, ("a",)), "g": Layer("spin", 2, ("h", "b", "c"))})
    graph = graph.randomised(1, seed=2)
    rows = graph.some_rows(40)
    exact = np.array([graph.exact({"a": row["a"], "b": row["b"]})["layers/c/bias"] for row in each_row(rows)])
    clear = np.diff(np.sort(exact)[:, -2:])[:, 0] > 0.15
    rows = {name: values[clear] for name, values in {**rows, "c": np.eye(3)[exact.argmax(1)]}.items()}
    assert len(np.unique(rows["c"], axis=0)) > 1
    graph.write_job(work, rows, evaluate=[{"given": ["a", "b"], "target": "c"}, {"given": "b", "target": "c"}])
    both, one = work.results("train", "job.yaml")
    assert both["value"] == 0 < one["value"]


def average_precision(hits, cosines, weights):
    """As scikit-learn defines it: the precision at each cut, times the recall that the cut adds."""
    above = cosines >= np.unique(cosines[hits & (weights > 0)])[::-1, None]
    found = above @ (hits * weights)
    return np.diff(found, prepend=0) @ (found / (above @ weights)) / found[-1]


def retrieval_scores(queries, items, classes, asks, offered, weights=WEIGHTS):
    def directions(vectors, kept):
        vectors = vectors - np.average(vectors[kept], 0, weights[kept])
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)

    asks, offered = asks & ~np.isnan(classes), offered & ~np.isnan(classes)
    cosines = (directions(queries, asks)[:, None] * directions(items, offered)[offered]).sum(2)
    hits = classes[:, None] == classes[offered]
    return np.array(
        [
            average_precision(hit, row, weights[offered]) if is_query and hit @ weights[offered] else np.nan
            for hit, row, is_query in zip(hits, cosines, asks, strict=True)
        ]
    )


def test_retrieval_compares_means_in_the_top_layer_and_takes_classes_from_the_label(made):
    found = made.result("evaluate", "run", "--given", "real", "--target", "tags", "--metric", "retrieval")
    vectors = [means(made, "top", name) for name in ("real", "tags")]
    assert_figures(found, retrieval_scores(*vectors, TEST["topic"] @ np.arange(3), shows("real"), shows("tags")))
    assert found["items"] == (shows("tags") & shows("topic")).sum()


def test_retrieval_in_an_input_has_ties_and_takes_classes_from_a_file(made):
    classes = np.arange(ROWS) % 7
    classes[np.flatnonzero(WEIGHTS == 0)[-1]] = 7  # which no item with any weight has
    (made / "classes.csv").write_text("kind\n" + "".join(f"{'abcdefgh'[each]}\n" for each in classes))
    task = ["--given", "real", "--target", "words", "--metric", "retrieval", "--layer", "words"]
    found = made.result("evaluate", "run", *task, "--labels", "{file: classes.csv, header: true}")
    vectors = means(made, "words", "real"), TEST["words"]
    assert_figures(found, retrieval_scores(*vectors, classes.astype(float), shows("real"), shows("words")))


def test_held_out_rows_take_their_classes_from_a_file_of_all_the_training_rows(made):
    made.save(all_classes=WHOLE["topic"].argmax(1))
    task = "given: real, target: tags, metric: retrieval, split: valid"
    tasks = f"evaluate=[{{{task}}}, {{{task}, labels: all_classes.npy}}]"
    by_input, by_file = made.results("train", "job.yaml", "output=held", "data.valid={fraction: 0.1}", tasks)
    assert by_input == by_file
    assert by_file["rows"] == ROWS // 10


def test_a_job_keeps_its_tasks_and_they_are_the_same_on_any_ranks(made):
    tasks = "evaluate=[{given: [real, tags]}, {given: tags, target: real, metric: retrieval, layer: middle}, "
    tasks += "{given: real, target: tags, top: 2}]"
    alone = made.results("train", "job.yaml", tasks, "output=same")
    assert [each["target"] for each in alone] == ["topic", "real", "tags"]
    assert (alone[1]["layer"], alone[2]["top"]) == ("middle", 2)
    kept = made.contents()
    assert made.result("evaluate", "same", "--given", "tags,real") == alone[0]
    assert made.contents() == kept
    assert made.result("evaluate", "same", "--given", "real", "--target", "tags", "--top", 2, "--seed", 2) != alone[2]
    assert f"classification error    {alone[0]['value']:.4g}," in made.run("resume", "same").stdout
    shutil.rmtree(made / "same")
    assert made.results("train", "job.yaml", tasks, "output=same", ranks=3) == alone


@pytest.mark.parametrize(
    ("task", "cause"),
    [
        ("target: tags", '"target" has no effect without "given"'),
        ("given: real, method: ais", '"method" and "given" cannot both be given'),
        ("given: topic", "name the target"),
        ("given: [real, real]", '"real" is given twice'),
        ("given: top", '"top" is not an input of the model; expected real, tags'),
        ("given: real, target: real", "is also given"),
        ("given: real, target: tags, metric: classification", "the nearest metric is precision"),
        ("given: tags, target: real, metric: precision", "the nearest metric is fill_in"),
        ("given: real, top: 2", "`top` has no effect on the metric classification"),
        ("given: real, labels: weights.npy", "`labels` has no effect"),
        ("given: real, target: tags, top: 7", "from 1 to the 6 units"),
        ("given: real, metric: retrieval, layer: lost", '"lost" is not a layer'),
        ("given: real, metric: retrieval, labels: top-bias.npy", "has 4 rows"),
    ],
)
def test_check_refuses_a_task_without_meaning(made, task, cause):
    assert cause in made.refusal("check", "job.yaml", f"evaluate=[{{{task}}}]")


def test_a_task_is_refused_without_the_rows_or_classes_that_it_needs(made):
    made.save(grey=np.full((ROWS, len(TAGS)), 0.5), blank=np.full((ROWS, len(TAGS)), np.nan))
    task = ["evaluate", "run", "--given", "real", "--target", "tags", "--data", "real=real.npy"]
    assert "add --data tags=FILE" in made.refusal(*task)
    assert "precision needs 0s and 1s" in made.refusal(*task, "tags=grey.npy")
    assert "no row has both" in made.refusal(*task, "tags=blank.npy")
    assert "add --data topic=FILE" in made.refusal(*task, "tags=tags.npy", "--metric", "retrieval")
    assert "not for a task" in made.refusal(*task, "--chains", 9)
    assert "with --given" in made.refusal("evaluate", "run", "--target", "tags")
    unlabelled = ["model.pathways.topic.input.role=data", "evaluate=[{given: real, target: tags, metric: retrieval}]"]
    assert "needs a class for each row" in made.refusal("check", "job.yaml", *unlabelled)


def written_words(work, *arguments, output="out.txt", delimiter=" "):
    work.run(*arguments, "-o", output)
    with (work / output).open(newline="") as file:
        return list(csv.reader(file, delimiter=delimiter))


def test_infer_writes_the_likeliest_words_as_text_that_nothing_runs(made):
    order = np.argsort(-means(made, "tags", "real"), kind="stable")
    words = np.array([f"'{tag}" if tag.startswith("=") else tag for tag in TAGS])[order]
    infer = ["infer", "run", "--data", "real=test_real.npy", "--layer"]
    assert written_words(made, *infer, "tags") == words[:, :5].tolist()
    table = written_words(made, *infer, "tags", "--top", 6, output="out.csv", delimiter=",")
    assert [row[1:] for row in table[1:]] == words.tolist()
    assert (made.array(*infer, "tags", "--top", 2) == order[:, :2]).all()
    classes = np.array([["art"], ["war"], ["law"]])[means(made, "topic", "real").argmax(1)]
    assert written_words(made, *infer, "topic") == classes.tolist()
    assert "had `names`" in made.refusal(*infer, "spins", "-o", "no.txt")
    assert "one column of classes" in made.refusal(*infer, "sites", "--top", 1, "-o", "no.csv")
    assert "from 1 to the 6 units" in made.refusal(*infer, "tags", "--top", 7, "-o", "no.csv")


def test_sample_writes_each_word_as_often_as_it_was_drawn(made):
    (made / "rows.csv").write_text("id,x,y\nfirst,1,0\nsecond,0,1\n")
    sample = ["sample", "run", "--data", "real={file: rows.csv, id: id}", "-n", 9, "--sweeps", 2, "--layer", "words"]
    counts = made.array(*sample).astype(int)
    assert counts.max() == WORDS
    lines = zip(np.repeat(["first", "second"], 9), counts, strict=True)
    expected = [[name, " ".join(np.repeat(["a", "b", "c"], row))] for name, row in lines]
    assert written_words(made, *sample, delimiter="\t") == expected
    assert "drawn words" in made.refusal(*sample, "--means", "-o", "no.txt")
