"""Binary formats, and several files as one input, against what the formats' Python libraries write and read."""

import gzip
import io
import struct
import zipfile
import zlib

import h5py
import nibabel
import numpy as np
import pytest
import scipy.io
import scipy.sparse
from PIL import Image, PngImagePlugin
from support import binary_rows

RANDOM = np.random.default_rng(0)
CUBE = RANDOM.integers(100, size=(5, 4, 3))
SPARSE = scipy.sparse.csr_matrix(RANDOM.integers(1, 9, size=(7, 5)) * (RANDOM.random((7, 5)) < 0.3))
SQUARE = SPARSE[:5]


def assert_reads(work, cases):
    """Each source gives its array; a sparse one must stay sparse."""
    work.run("convert", *(f"x{i}={source}" for i, source in enumerate(cases)), "-o", "out.h5")
    with h5py.File(work / "out.h5") as file:
        for i, (source, expected) in enumerate(cases.items()):
            found, dense = file[f"x{i}"], expected
            if scipy.sparse.issparse(expected):
                parts = tuple(found[name][()] for name in ("data", "indices", "indptr"))
                found, dense = scipy.sparse.csr_matrix(parts, shape=found["shape"][()]).toarray(), expected.toarray()
            assert found.shape == dense.shape, source
            np.testing.assert_array_equal(found[()], dense.astype(np.float32), source)


def refusal(work, source):
    return work.refusal("convert", f"v={source}", "-o", "refused.h5")


def ids_of(work, name="x0"):
    with h5py.File(work / "out.h5") as file:
        return [each.decode() for each in file.get(f"{name}.ids", [])]


def save_pictures(work, *names):
    pictures = RANDOM.integers(256, size=(len(names), 1, 4, 6), dtype=np.uint8)
    for name, picture in zip(names, pictures, strict=True):
        (work / name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(picture[0]).save(work / name)
    return pictures


def png_bytes(width, height, depth, colour, lines, interlaced=0):
    def chunk(data):
        return struct.pack(">I", len(data) - 4) + data + struct.pack(">I", zlib.crc32(data))

    header = struct.pack(">4sII5B", b"IHDR", width, height, depth, colour, 0, 0, interlaced)
    pixels = b"IDAT" + zlib.compress(b"".join(b"\0" + line for line in lines))
    return b"\x89PNG\r\n\x1a\n" + chunk(header) + chunk(pixels) + chunk(b"IEND")


def add_sparse_group(file, name, matrix, **attributes):
    group = file.create_group(name)
    for part in ("data", "indices", "indptr"):
        group.create_dataset(part, data=getattr(matrix, part), compression="gzip")
    group.attrs.update(attributes)
    return group


def test_npz(work):
    arrays = {"plain": CUBE, "fortran": np.asfortranarray(CUBE.astype(">f2")), "truth": CUBE[0, 0] > 50}
    np.savez(work / "stored.npz", **arrays)
    np.savez_compressed(work / "deflated.npz", **arrays)
    np.savez(work / "one.npz", CUBE)
    cases = {f"{name}.npz:{key}": arrays[key] for name in ("stored", "deflated") for key in arrays}
    for order in ("csr", "csc", "coo"):
        scipy.sparse.save_npz(work / f"{order}.npz", SPARSE.asformat(order))
        cases[f"{order}.npz"] = SPARSE
    scipy.sparse.save_npz(work / "blank.npz", scipy.sparse.csr_matrix((3, 2)))
    assert_reads(work, {**cases, "one.npz": CUBE, "blank.npz": scipy.sparse.csr_matrix((3, 2))})
    assert "FILE:plain; the file has plain, fortran, truth" in refusal(work, "stored.npz")
    assert 'no array "lost"; the file has plain, fortran, truth' in refusal(work, "stored.npz:lost")
    scipy.sparse.save_npz(work / "dia.npz", SPARSE.todia())
    assert "dia format" in refusal(work, "dia.npz")


def test_zip64(work, monkeypatch):
    monkeypatch.setattr(zipfile, "ZIP64_LIMIT", 10)
    np.savez_compressed(work / "a.npz", first=CUBE, second=CUBE.T)
    assert b"PK\6\6" in (work / "a.npz").read_bytes()
    assert_reads(work, {"a.npz:second": CUBE.T})


def test_sparse_hdf5_groups(work):
    with h5py.File(work / "a.h5", "w") as file:
        add_sparse_group(file, "rows", SPARSE)["shape"] = SPARSE.shape
        add_sparse_group(file, "columns", SPARSE.tocsc(), shape=SPARSE.shape)
        add_sparse_group(file, "layers/X", SQUARE.tocsc(), shape=(5, 5), **{"encoding-type": "csc_matrix"})
        add_sparse_group(file, "unmarked", SQUARE, shape=(5, 5))
        add_sparse_group(file, "narrow", SPARSE, shape=(7, 2))
        add_sparse_group(file, "overrun", SPARSE, shape=SPARSE.shape)["indptr"][-1] = 1000
    with h5py.File(work / "10x.h5", "w") as file:
        add_sparse_group(file, "matrix", SQUARE.tocsc()).update(shape=(5, 5), barcodes=[b"A"] * 5)
    assert_reads(work, {"a.h5:rows": SPARSE, "a.h5:/columns": SPARSE, "a.h5:layers/X": SQUARE, "10x.h5": SQUARE})
    assert "the file has /columns, /layers/X, /narrow," in refusal(work, "a.h5")
    assert '"format"' in refusal(work, "a.h5:unmarked")
    assert "outside its 7 x 2" in refusal(work, "a.h5:narrow")
    assert "damaged" in refusal(work, "a.h5:overrun")


@pytest.mark.parametrize("deflated", [False, True])
def test_matlab(work, deflated):
    arrays = {
        "real": CUBE / 8,
        "short": -CUBE.astype(np.int16),
        "truth": CUBE[0] > 50,
        "line": CUBE[0, :1],
        "counts": SPARSE.astype(float),
        "pattern": SPARSE > 0,
    }
    others = {"words": "text", "record": {"x": 1}, "wave": np.array([1j])}
    scipy.io.savemat(work / "a.mat", others | arrays, do_compression=deflated)
    scipy.io.savemat(work / "one.mat", {"x": CUBE}, do_compression=deflated)
    assert_reads(work, {f"a.mat:{key}": arrays[key] for key in arrays} | {"one.mat": CUBE})
    assert "the file has words, record, wave, real," in refusal(work, "a.mat")
    for key, cause in (("words", "text"), ("record", "a struct"), ("wave", "complex")):
        assert f"a.mat:{key}: it is {cause}" in refusal(work, f"a.mat:{key}")


def test_matlab_73(work):
    by_columns = SPARSE.tocsc()
    with h5py.File(work / "a.mat", "w", userblock_size=512) as file:
        file.create_dataset("x", data=CUBE.T / 2, compression="gzip").attrs["MATLAB_class"] = np.bytes_("double")
        file.create_dataset("words", data=[[104], [105]]).attrs["MATLAB_class"] = np.bytes_("char")
        group = file.create_group("counts")
        group.update(data=by_columns.data, ir=by_columns.indices.astype("u8"), jc=by_columns.indptr.astype("u8"))
        group.attrs["MATLAB_sparse"] = np.uint64(SPARSE.shape[0])
    with open(work / "a.mat", "r+b") as file:
        file.write(b"MATLAB 7.0 MAT-file, HDF5 schema".ljust(124) + b"\0\2IM")
    assert_reads(work, {"a.mat:x": CUBE / 2, "a.mat:counts": SPARSE})
    assert "MATLAB char" in refusal(work, "a.mat:words")


def test_nifti(work):
    cases = {}
    for name, kind, dtype, values, scaling in (
        ("plain.nii", nibabel.Nifti1Image, "<u1", CUBE, (1, 0)),
        ("scaled.nii.gz", nibabel.Nifti1Image, ">i2", CUBE, (0.25, -7.5)),
        ("series.nii", nibabel.Nifti2Image, ">f8", CUBE.reshape(5, 2, 3, 2), (2, 1)),
        ("pair.hdr", nibabel.Nifti1Pair, "<i4", CUBE, (1, 0)),
        ("packed.img.gz", nibabel.Nifti2Pair, "<f4", CUBE, (1, 0)),
    ):
        image = kind(values.astype(dtype), np.eye(4), kind.header_class(endianness=dtype[0]))
        image.set_data_dtype(dtype)
        image.header.set_slope_inter(*scaling)
        image.header.extensions.append(nibabel.nifti1.Nifti1Extension("comment", b"some words"))
        nibabel.save(image, work / name)
        cases[name] = values[None] * scaling[0] + scaling[1]
    plain = (work / "plain.nii").read_bytes()
    for slope in (0, np.nan):
        (work / f"{slope}.nii").write_bytes(plain[:112] + struct.pack("<ff", slope, 5) + plain[120:])
        cases[f"{slope}.nii"] = CUBE[None]
    assert_reads(work, cases)
    (work / "pair.img").unlink()
    assert ".img beside it is missing" in refusal(work, "pair.hdr")


def test_png_and_pgm(work):
    colour, deep = RANDOM.integers(256, size=(4, 6, 4), dtype=np.uint8), RANDOM.integers(65536, size=(3, 4, 6))
    grey, gamma = colour[None, None, :, :, 0], PngImagePlugin.PngInfo()
    gamma.add(b"gAMA", struct.pack(">I", 100000))
    palette = Image.fromarray(colour[..., :3]).quantize(9)
    Image.fromarray(grey[0, 0]).save(work / "grey.png", pnginfo=gamma)
    Image.fromarray(grey[0, 0] > 99).save(work / "bits.png")
    Image.fromarray(colour).save(work / "alpha.png")
    palette.save(work / "palette.png", transparency=0)
    lines = [line.astype(">u2").tobytes() for line in deep.transpose(1, 2, 0)]
    (work / "deep.png").write_bytes(png_bytes(6, 4, 16, 2, lines))
    (work / "interlaced.png").write_bytes(png_bytes(2, 2, 8, 0, [b"\1", b"\2", b"\3\4"], interlaced=1))
    Image.fromarray(grey[0, 0]).save(work / "grey.pgm")
    (work / "deep.pgm").write_bytes(gzip.compress(b"P5 # a comment\n6 4\n65535\n" + deep[0].astype(">u2").tobytes()))
    (work / "decimal.pgm").write_text("P2\r\n# a comment\r\n2 2 999\r\n1 2\r\n3 4")
    square = np.array([[[[1, 2], [3, 4]]]])
    cases = {"grey.png": grey, "bits.png": grey > 99, "alpha.png": colour.transpose(2, 0, 1)[None, :3]}
    cases |= {"palette.png": np.array(palette.convert("RGB")).transpose(2, 0, 1)[None], "deep.png": deep[None]}
    cases |= {"interlaced.png": square, "grey.pgm": grey, "deep.pgm": deep[None, :1], "decimal.pgm": square}
    assert_reads(work, cases)


SAVERS = {
    "npz": lambda file: np.savez(file, np.arange(999)),
    "deflated.npz": lambda file: np.savez_compressed(file, np.arange(999)),
    "deflated.mat": lambda file: scipy.io.savemat(file, {"x": np.arange(999)}, do_compression=True),
    "nii.gz": lambda file: file.write(gzip.compress(nibabel.Nifti1Image(RANDOM.random((9, 9)), None).to_bytes())),
    "png": lambda file: Image.fromarray(binary_rows(99, 99)).save(file, "png"),
}


@pytest.mark.parametrize("ending", SAVERS)
def test_a_cut_or_damaged_file_gives_one_message(work, ending):
    SAVERS[ending](file := io.BytesIO())
    data, name = bytearray(file.getvalue()), f"a.{ending}"
    (work / name).write_bytes(data[:-30])
    assert f"{name}: the file is cut off" in refusal(work, name)
    data[-200] ^= 1
    (work / name).write_bytes(data)
    assert name in refusal(work, name)


def test_a_header_that_claims_too_much_is_refused(work):
    (work / "a.png").write_bytes(png_bytes(4000, 4000, 8, 0, [b"\0"]))
    (work / "a.pgm").write_bytes(b"P5 4000 4000 255 abc")
    (work / "b.pgm").write_bytes(b"P2 4000 4000 255 1 2")
    volume = nibabel.Nifti1Image(CUBE.astype("u1"), None).to_bytes()
    (work / "a.nii").write_bytes(volume[:42] + struct.pack("<3h", 250, 250, 250) + volume[48:])
    scipy.io.savemat(file := io.BytesIO(), {"x": np.ones((2, 3))})
    (work / "a.mat").write_bytes(file.getvalue().replace(struct.pack("<2i", 2, 3), struct.pack("<2i", 3, 3)))
    np.save(file := io.BytesIO(), np.ones(3))
    with zipfile.ZipFile(work / "a.npz", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("x.npy", file.getvalue().replace(b"(3,), }        ", b"(999999999,), }"))
    for name in ("a.png", "a.pgm", "b.pgm", "a.nii", "a.mat", "a.npz"):
        assert "its header" in refusal(work, name)


def test_folders_globs_and_lists(work):
    pictures = save_pictures(work, "set[1]/B.png", "set[1]/a10.pgm", "set[1]/a9.png")
    (work / "set[1]/notes.txt").write_text("not a picture")
    (work / "set[1]/._a9.png").write_text("nor is this")
    (work / "set[1]/list.txt").write_bytes(f"\ufeffa9.png\r\n\r\n{work / 'set[1]/B.png'}\r\n".encode())
    work.save(**{"part1": CUBE, "part2": CUBE[:2], "part[2]": CUBE[:1]})
    scipy.sparse.save_npz(work / "s1.npz", SPARSE)
    scipy.sparse.save_npz(work / "s2.npz", SQUARE)
    cases = {"set[1]": pictures, "set[1]/list.txt": pictures[[2, 0]], "set[1]/*.png": pictures[[0, 2]]}
    cases |= {"part?.npy": np.concatenate([CUBE, CUBE[:2]]), "part[2].npy": CUBE[:1]}
    assert_reads(work, cases | {"s*.npz": scipy.sparse.vstack([SPARSE, SQUARE])})
    assert (ids_of(work), ids_of(work, "x1"), ids_of(work, "x3")) == (["B", "a10", "a9"], ["a9", "B"], [])

    work.save(part3=CUBE.T)
    assert "part3.npy: its rows have the shape [4, 5], but those of " in refusal(work, "part?.npy")
    assert "no file matches" in refusal(work, "*.nii")
    (work / "lost.txt").write_text("lost.png\n")
    assert "lost.png: cannot read" in refusal(work, "lost.txt")
    (work / "loop.txt").write_text("loop.txt\n")
    assert "it lists files" in refusal(work, "loop.txt")


def test_a_pattern_gives_ids_and_a_row_for_each_file(work):
    pictures = save_pictures(work, "p1/p1_t1.png", "p1/p1_t2.png", "p1/p2_t1.png", "p2/p2_t1.png")
    work.save(f_x=CUBE[0, 0], f_y=CUBE[0, 1])
    assert_reads(work, {"{id}/{id}_t[!2].png": pictures[[0, 3]], "f_{id}.npy": CUBE[0, :2]})
    assert (ids_of(work), ids_of(work, "x1")) == (["p1", "p2"], ["x", "y"])
    assert 'more than one file has the id "p1"' in refusal(work, "p1/{id}_*.png")


def test_a_job_trains_to_the_same_bits_from_any_format(trained):
    rows = np.load(trained / "train.npy")
    scipy.io.savemat(trained / "train.mat", {"x": scipy.sparse.csc_matrix(rows.astype(float))})
    np.savez(trained / "part1.npz", x=rows[:50], y=rows[0])
    np.savez(trained / "part2.npz", x=rows[50:], y=rows[0])
    for run, source in (("matlab", "train.mat"), ("parts", "part*.npz:x")):
        trained.run("train", "job.yaml", f"data.train.v={source}", f"output={run}")
        assert trained.bits(run) == trained.bits()
