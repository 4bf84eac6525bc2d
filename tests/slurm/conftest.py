"""Tests on a real SLURM cluster, which `./cluster` starts. As root, run them with

meson test -C build --suite slurm [--test-args '-k NAME']

A test spends minutes waiting for SLURM, so all start at once, each in a thread, and pytest collects their outcomes.
They take `work` and their parameters, and no other fixture.
"""

import os
import threading
import time
from concurrent.futures import Future

import pytest
from queueing import ClusterWorkspace

OUTCOME = pytest.StashKey()
SECONDS_BETWEEN_STARTS = 1


def carry_out(item, work, delay):
    time.sleep(delay)
    try:
        item.function(work, **(item.callspec.params if hasattr(item, "callspec") else {}))
        item.stash[OUTCOME].set_result(None)
    except BaseException as failure:
        item.stash[OUTCOME].set_exception(failure)


@pytest.fixture(scope="session")
def workspaces(request, tmp_path_factory):
    if "HARMONIUM_TEST_CLUSTER" not in os.environ:
        pytest.skip("these tests run only inside `tests/slurm/cluster run`")
    made = {}
    for place, item in enumerate(request.session.items):
        made[item] = ClusterWorkspace(tmp_path_factory.mktemp(item.originalname[:40]))
        item.stash[OUTCOME] = Future()
        threading.Thread(target=carry_out, args=(item, made[item], place * SECONDS_BETWEEN_STARTS), daemon=True).start()
    return made


@pytest.fixture
def work(request, workspaces):
    """A working folder with a job for two nodes, not yet submitted."""
    return workspaces[request.node]


def pytest_collection_modifyitems(items):
    """Those that wait for time limits start first."""
    items.sort(key=lambda item: item.path.name != "test_time_limits.py")


def pytest_pyfunc_call(pyfuncitem):
    try:
        pyfuncitem.stash[OUTCOME].result()
    finally:
        print(pyfuncitem.funcargs["work"].log())  # shown if the test failed
    return True
