"""What the scripts on digits share: their options, MNIST's files, and running the command."""

import argparse
import gzip
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

SOURCE = Path(__file__).resolve().parents[1]


def parser_of(description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--program", type=Path, default=SOURCE / "build/src/harmonium")
    return parser


def data_folder() -> Path:
    return Path(os.environ.get("HARMONIUM_DATA") or sys.exit("set HARMONIUM_DATA to the folder that holds mnist/"))


def mnist(part: str) -> tuple[NDArray[np.uint8], NDArray[np.uint8]]:
    """The pixels and the labels of `train` or `t10k`."""

    def read(name: str, header: int) -> NDArray[np.uint8]:
        path = data_folder() / f"mnist/{part}-{name}-ubyte.gz"
        return np.frombuffer(gzip.decompress(path.read_bytes()), np.uint8, offset=header)

    return read("images-idx3", 16).reshape(-1, 784), read("labels-idx1", 8)


def output_of(program: Path, *arguments: str | Path) -> str:
    done = subprocess.run([program.resolve(), *arguments], capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(done.stderr)
    return done.stdout
