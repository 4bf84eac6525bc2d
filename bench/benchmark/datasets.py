"""The rows of each case: small integers, or float32."""

import gzip
import os
from pathlib import Path
from typing import Any

FASHION = Path("/usr/share/datasets/fashion-mnist")
IMAGES = "train-images-idx3-ubyte.gz"
IDX_HEADER_BYTES = 16


class MissingDataError(Exception):
    """The case is skipped."""


# NumPy is imported late, so that --help works before the peers are installed.
def _images(folder: Path, cure: str) -> Any:
    import numpy as np

    if not (folder / IMAGES).is_file():
        raise MissingDataError(f"there is no {folder / IMAGES}; {cure}")
    content = gzip.decompress((folder / IMAGES).read_bytes())
    return np.frombuffer(content, np.uint8, offset=IDX_HEADER_BYTES).reshape(-1, 28, 28)


def _bits(truths: Any) -> Any:
    return truths.reshape(len(truths), -1).astype("uint8")


def _public(name: str) -> Path:
    path = Path(os.environ.get("HARMONIUM_DATA", ""), name)
    if not path.exists():
        raise MissingDataError(f"set HARMONIUM_DATA to the folder that holds {name}")
    return path


def mnist() -> Any:
    return _bits(_images(_public("mnist-binarized"), "fetch it again") > 0)


def kunitz() -> Any:
    import numpy as np

    lines = gzip.decompress(_public("proteins/PF00014_kunitz.train.fasta.gz").read_bytes()).decode().splitlines()
    return np.array([["-ACDEFGHIKLMNPQRSTVWY".index(c) for c in line] for line in lines if line[0] != ">"], np.uint8)


def newsgroups() -> Any:
    from sklearn.datasets import load_svmlight_file

    return load_svmlight_file(str(_public("20news/train.svm.gz")))[0].astype("int16").toarray()


def grey_fashion() -> Any:
    return _images(FASHION, "install dataset-fashion-mnist").reshape(-1, 784).astype("float32") / 255


def fashion() -> Any:
    return _bits(grey_fashion() > 0.5)


def fashion_spins() -> Any:
    return 2 * fashion().astype("int8") - 1


def fashion_counts(trials: int) -> Any:
    return (grey_fashion() * trials).round().astype("uint8")


def fashion_reals() -> Any:
    rows = grey_fashion()[:20000]
    return (rows - rows.mean(0)) / rows.std(0)


def fashion_crop(pixels: int) -> Any:
    """That many consecutive pixels from the middle of each picture."""
    first = (784 - pixels) // 2
    return _bits(fashion()[:, first : first + pixels])


def random_bits(rows: int, units: int) -> Any:
    import numpy as np

    return np.random.default_rng(1).integers(2, size=(rows, units), dtype=np.uint8)
