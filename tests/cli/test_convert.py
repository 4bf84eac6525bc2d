"""`convert`. test_binary_formats.py checks the values that each format gives."""

import numpy as np
import pytest
import scipy.sparse
from support import binary_rows, datasets


def test_values_take_the_smallest_type_that_holds_them(work):
    ends = {"uint8": 255, "int8": -128, "uint16": 256, "int16": -129, "int32": 2**24 - 1, "float32": 0.5}
    arrays = {name: np.ones((700, 20, 20)) for name in ends}  # more than one slab
    for name, value in ends.items():
        arrays[name][-1, -1, -1] = value
    work.save(**arrays, gaps=[1, np.nan])
    work.run("convert", *(f"{name}={name}.npy" for name in [*ends, "gaps"]), "-o", "out.h5")
    found = datasets(work / "out.h5")
    np.testing.assert_array_equal(found.pop("gaps"), [1, np.nan])
    assert {name: values.dtype.name for name, values in found.items()} == {name: name for name in ends}
    assert all(np.array_equal(found[name], arrays[name]) for name in ends)


def test_what_it_writes_converts_to_the_same_bytes(work):
    for i, row in enumerate(binary_rows(3, 5)):
        scipy.sparse.save_npz(work / f"row{'é' * i}x.npz", scipy.sparse.csr_matrix(row))
    work.run("convert", "v=row{id}.npz", "-o", "first.h5")
    assert set(datasets(work / "first.h5")) == {"v/data", "v/indices", "v/indptr", "v/shape", "v/format", "v.ids"}
    work.run("convert", "v=first.h5", "-o", "second.h5", ranks=2)
    assert (work / "second.h5").read_bytes() == (work / "first.h5").read_bytes()


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("v=a.npy", "with -o"),
        ("v=a.npy -o out.npy", "must end in .h5"),
        ("a.npy -o out.h5", "NAME=FILE"),
        ("v=a.npy v=a.npy -o out.h5", '"v" is given twice'),
        ("v=a.npy w=lost.npy -o out.h5", "lost.npy: cannot read"),
        ("v=large.npy -o out.h5", "float32 would change"),
        ("v=huge.npy -o out.h5", "too large for float32"),
    ],
)
def test_a_bad_request_writes_nothing(work, words, cause):
    work.save(a=[1, 2], large=[2**24 + 1], huge=[1e300])
    assert cause in work.refusal("convert", *words.split())


def test_it_overwrites_neither_an_input_nor_a_model(trained):
    trained.run("convert", "v=train.npy", "-o", "data.h5")
    (trained / "link.h5").symlink_to("data.h5")
    assert "holds the data" in trained.refusal("convert", "v=link.h5", "-o", "data.h5")
    assert "holds the data" in trained.refusal("convert", "w=test.npy", "v=d*.h5", "-o", "data.h5", ranks=2)
    assert "holds a model" in trained.refusal("convert", "v=train.npy", "-o", "run/model.h5")


def test_names_ids_and_words_are_saved_and_read_back(work):
    (work / "a.csv").write_text("name,x,y,kind\nann,1,2,cat\nbo,3,4.5,dog\n")
    sources = ["v={file: a.csv, id: name, columns: [x, y]}", "label={file: a.csv, columns: [kind]}"]
    work.run("convert", *sources, "-o", "first.h5")
    work.run("convert", "v={file: first.h5, key: v, columns: [y]}", "label=first.h5:label", "-o", "second.h5")
    assert {name: values.tolist() for name, values in datasets(work / "second.h5").items()} == {
        "v": [[2], [4.5]],
        "v.ids": [b"ann", b"bo"],
        "v.columns": [b"y"],
        "label": [[0], [1]],
        "label.columns": [b"kind"],
        "label.words": [b"cat", b"dog"],
    }


def test_tables_with_other_columns_are_not_joined(work):
    (work / "a.csv").write_text("x,y\n1,2\n")
    (work / "b.csv").write_text("y,x\n2,1\n")
    assert "b.csv: its column names" in work.refusal("convert", "v=*.csv", "-o", "out.h5")
