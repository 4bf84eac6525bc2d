"""Data that stays on disk gives what it gives from memory. tests/data/test_feeder.c has the edges of windows."""

import os
import signal

import h5py
import numpy as np
import pytest
from support import INPUT, PATIENCE, STOPPED, binary_rows, grey_rows
from test_data import saved, train, with_gaps, write_job

SMALL = "data.memory=0.1K"


def streamed(done):
    return {line.split('"')[1] for line in done.stderr.splitlines() if "streams from" in line}


def test_windows_give_the_bits_of_memory_on_any_ranks(work):
    """Two windows to an epoch. `u` stays in memory, where it takes 8 bytes a row."""
    bits = binary_rows(300_000, 9)
    work.save(v=with_gaps(bits[:, :4] + np.random.default_rng(1).random((len(bits), 4))), u=bits[:, 7:])
    with h5py.File(work / "w.h5", "w") as file:
        file.create_dataset("w", data=with_gaps(bits[:, 4:7], seed=2), dtype="f2", chunks=(5000, 2))
    inputs = {"v": {"preprocess": ["standardize", {"binarize": {"threshold": 0}}]}, "w": {}, "u": {}}
    write_job(work, inputs, {"v": "v.npy", "w": "w.h5", "u": "u.npy"}, valid={"fraction": 0.05})
    stage = ["stages.0={updates: 78, batch: 4001, sampler: {chains: 7, sweeps: 1}}", "monitor.every=20"]
    assert streamed(train(work, "held", *stage)) == set()
    assert streamed(train(work, "run", *stage, "data.memory=3M", "--stop-after", 30, status=STOPPED)) == {"v", "w"}
    assert streamed(work.run("resume", "run", "data.memory=4M", "--stop-after", 60, status=STOPPED)) == {"v"}
    assert streamed(work.run("resume", "run", "data.memory=3M", ranks=3)) == {"v", "w"}
    assert saved(work, "run", "model", "inputs") == saved(work, "held", "model", "inputs")
    assert work.measurements("run") == work.measurements("held")


def test_ranks_share_the_first_pass_and_the_fit(work):
    """Only the last rank's rows are grey, or have gaps. The inputs are joined on ids, and `w` lacks some."""
    rows = binary_rows(90, 12).astype(float)
    rows[70:, :5] = with_gaps(rows[70:, :5] / 3)
    with h5py.File(work / "all.h5", "w") as file:
        ids = np.array([f"r{i}" for i in range(90)], "S")
        file["v"], file["v.ids"] = rows[:, :5], ids
        file["w"], file["w.ids"] = rows[:9:-1], ids[:9:-1]
    sources = {"v": "all.h5:v", "w": {"file": "all.h5", "key": "w", "columns": ["7-", 5]}}
    write_job(work, {"v": {}, "w": {"units": "gaussian", "preprocess": ["whiten"]}}, sources, test={"fraction": 0.2})
    train(work, "held", ranks=3)
    assert streamed(train(work, "run", SMALL, ranks=3)) == {"v", "w"}
    assert saved(work, "run", "model", "inputs") == saved(work, "held", "model", "inputs")
    held, on_disk = work.result("check", "job.yaml"), work.result("check", "job.yaml", SMALL)
    assert on_disk["missing"] == held["missing"] != {}
    assert (set(on_disk["streams"]), held["streams"]) == ({"v", "w"}, {})
    assert on_disk["node_bytes"] < held["node_bytes"]


@pytest.mark.parametrize(
    "steps",
    ["[{scale: 255}, {binarize: sample}]", "[{patches: {size: [2, 2], count: 3}}, {binarize: {threshold: 99}}]"],
)
def test_every_command_streams_from_several_files(work, steps):
    rows = grey_rows(1300, 16).reshape(-1, 4, 4)
    work.save(part1=rows[:700], part2=rows[700:])
    write_job(work, {"v": {}}, {"v": "part*.npy"})
    found = []
    for run, memory in [("held", []), ("run", [SMALL])]:
        train(work, run, f"{INPUT}.preprocess={steps}", *memory)
        data = [run, "--data", "v=part*.npy"]
        arrays = [work.array(command, *data).tobytes() for command in ("infer", "score")]
        found.append((saved(work, run), arrays, work.result("evaluate", *data)["log_likelihood"]))
    assert streamed(work.run("score", *data, "-o", "out.npy")) == {"v"}
    assert found[0] == found[1]


def test_the_default_is_a_quarter_of_the_allocation(work):
    work.save(rows=np.zeros((70_000, 8), np.float32))
    write_job(work, {"v": {}}, {"v": "rows.npy"})
    for megabytes, layers in [("8", {"v"}), ("9", set())]:
        assert streamed(work.run("check", "job.yaml", env={"SLURM_MEM_PER_NODE": megabytes})) == layers


def test_a_format_that_cannot_stream_is_held_or_refused(work):
    np.savez_compressed(work / "rows.npz", np.full((40_000, 8), 0.3, np.float32))
    write_job(work, {"v": {}}, {"v": "rows.npz"})
    assert "its format cannot stream" in work.run("check", "job.yaml", SMALL).stderr
    assert "harmonium convert" in work.refusal("check", "job.yaml", env={"SLURM_MEM_PER_NODE": "1"})
    assert "such as 4G" in work.refusal("check", "job.yaml", "data.memory=4000")


def test_tall_chunks_are_pointed_out(work):
    with h5py.File(work / "rows.h5", "w") as file:
        for name, height in [("tall", 50_000), ("low", 150)]:
            file.create_dataset(name, data=np.ones((1 << 20, 1), np.uint8), chunks=(height, 1))
    write_job(work, {"v": {}}, {"v": "rows.h5:tall"})
    assert work.run("check", "job.yaml", SMALL).stderr.count("harmonium convert") == 1
    assert "convert" not in work.run("check", "job.yaml", SMALL, "data.train.v=rows.h5:low").stderr


def test_a_bad_value_is_found_before_training(small):
    rows = np.load(small / "train.npy")
    rows[101, 3] = 7
    small.save(train=rows)
    assert "train.npy: row 101, column 3" in small.run("train", "job.yaml", SMALL, status=2).stderr
    assert not (small / "run").exists()


def test_a_run_stops_on_a_signal_and_fails_if_its_file_is_cut(small):
    with small.endless_training(SMALL) as process:
        small.wait_for_metrics(process, update=100)
        process.send_signal(signal.SIGTERM)
        assert process.wait(PATIENCE) == STOPPED
    with (small / "log").open("w") as log, small.endless_training(SMALL, stderr=log) as process:
        small.wait_for_metrics(process, update=small.updates("run/checkpoints")[-1] + 100)
        os.truncate(small / "train.npy", 500)
        assert process.wait(PATIENCE) == 1
    assert (small / "log").read_text().count("train.npy: it changed while it was being read") == 1
