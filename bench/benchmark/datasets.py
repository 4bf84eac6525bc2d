"""The rows of each case: uint8 for bits, float32 for probabilities."""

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


def mnist() -> Any:
    cure = "set HARMONIUM_DATA to the folder that holds mnist-binarized"
    if not os.environ.get("HARMONIUM_DATA"):
        raise MissingDataError(cure)
    return _bits(_images(Path(os.environ["HARMONIUM_DATA"], "mnist-binarized"), cure) > 0)


def grey_fashion() -> Any:
    return _images(FASHION, "install dataset-fashion-mnist").reshape(-1, 784).astype("float32") / 255


def fashion() -> Any:
    return _bits(grey_fashion() > 0.5)


def fashion_crop(pixels: int) -> Any:
    """That many consecutive pixels from the middle of each picture."""
    first = (784 - pixels) // 2
    return _bits(fashion()[:, first : first + pixels])


def random_bits(rows: int, units: int) -> Any:
    import numpy as np

    return np.random.default_rng(1).integers(2, size=(rows, units), dtype=np.uint8)
