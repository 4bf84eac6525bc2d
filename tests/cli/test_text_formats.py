"""Text files as the data of jobs and of --data. The forms of each format are in tests/data/test_text.c."""

import gzip

import numpy as np
import pytest
from PIL import Image
from support import INPUT


def lines(rows, separator):
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


def svmlight(rows, base):
    return lines([["-1", *(f"{i + base}:1" for i in np.flatnonzero(row))] for row in rows], " ")


def header(rows):
    return [f"größe {i}" for i in range(rows.shape[1])]


SAVED = {
    "a.csv.gz": lambda rows: gzip.compress(lines([range(rows.shape[1]), *rows], ",").encode()),
    "excel.txt": lambda rows: lines([["Title"], header(rows), *rows], "\t").replace("\n", "\r\n").encode("utf-16"),
    "excel.csv": lambda rows: lines([header(rows), *rows * 1.0], ";").replace(".", ",").encode("cp1252"),
    "a.svm": lambda rows: svmlight(rows, 1).encode(),
}


@pytest.mark.parametrize("name", SAVED)
def test_text_trains_the_model_that_its_array_does(trained, name):
    (trained / name).write_bytes(SAVED[name](np.load(trained / "train.npy")))
    trained.run("train", "job.yaml", f"data.train.v={name}", "output=text")
    assert trained.bits("text") == trained.bits()


def test_later_files_take_the_width_and_base_of_the_training_source(small):
    rows = np.load(small / "train.npy")
    (small / "train.svm").write_text(svmlight(rows, 0))
    assert "zero_based: true" in small.refusal("check", "job.yaml", "data.train.v=train.svm")
    small.run("train", "job.yaml", "data.train.v={file: train.svm, zero_based: true}", f"{INPUT}.shape=16")
    rows[:, [0, -1]] = 0
    small.save(inner=rows)
    (small / "inner.svm").write_text(svmlight(rows, 0))
    wanted = small.array("score", "run", "--data", "v=inner.npy")
    assert np.array_equal(small.array("score", "run", "--data", "v=inner.svm"), wanted)


def test_columns_of_an_array_and_the_commands_own_csv_are_read(trained):
    samples = trained.array("sample", "run", "-n", 12)
    trained.run("sample", "run", "-n", 12, "-o", "samples.csv")
    trained.save(samples=samples, wide=np.hstack([samples[:, 4:], samples[:, :1] + 7, samples[:, :4]]))
    wanted = trained.array("score", "run", "--data", "v=samples.npy")
    for source in ["samples.csv", "{file: wide.npy, columns: [13-, 0-11]}"]:
        assert np.array_equal(trained.array("score", "run", "--data", f"v={source}"), wanted)


def test_a_result_names_the_single_picture_that_it_came_from(trained):
    Image.new("L", (4, 4)).save(trained / "scan.png")
    trained.run("sample", "run", "--data", "v=scan.png", "-n", 2, "-o", "out.csv")
    assert [line.split(",")[0] for line in (trained / "out.csv").read_text().splitlines()] == ["id", "scan", "scan"]
