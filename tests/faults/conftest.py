"""Kills, failing disks, damaged files and rival runs. Run them all with `meson test --suite faults`, or some with

HARMONIUM_PROGRAM=build/src/harmonium python3 -m pytest tests/faults -k NAME
"""

import sys
from pathlib import Path

import pytest

sys.path.append(str(Path(__file__).resolve().parents[1] / "cli"))
pytest.register_assert_rewrite("faults", "support")


@pytest.fixture(scope="module")
def bench(tmp_path_factory):
    from faults import Bench

    return Bench(tmp_path_factory.mktemp("bench"))
