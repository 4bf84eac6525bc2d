"""End-to-end tests of the `harmonium` command. Run them all with `meson test --suite cli`, or some of them with

HARMONIUM_PROGRAM=build/src/harmonium python3 -m pytest tests/cli -k NAME
"""

import pytest
from support import Workspace


@pytest.fixture
def work(tmp_path):
    """An empty working folder."""
    return Workspace(tmp_path)


@pytest.fixture
def small(work):
    """A working folder with a small job, not yet run, and its data."""
    return work.add_small_job()


@pytest.fixture
def trained(small):
    """The same, with the job finished in the folder `run`."""
    small.run("train", "job.yaml")
    return small
