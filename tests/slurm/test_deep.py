"""A multimodal deep Boltzmann machine on two nodes."""

import numpy as np
from support import STOPPED, binary_rows

JOB = """\
output: run
model:
  pathways:
    image: {layers: [{name: image1, size: 12}, {name: image2, size: 8}]}
    tags: {layers: [{name: tags1, size: 6}]}
    label: {input: {units: softmax}}
  fusion: [{name: joint, size: 10, from: [image, tags, label]}]
data:
  train: {image: image.npy, tags: tags.npy, label: label.npy}
  valid: {fraction: 0.2}
stages:
  - {objective: pretrain, updates: 30, batch: 10}
  - {updates: 60, batch: 10}
monitor: {every: 10}
"""


def test_a_run_stopped_in_pretraining_and_in_joint_training_gives_the_bits_of_an_unbroken_one(work):
    rows = binary_rows(103, 26).astype(np.float32)
    label = rows[:, 0] + rows[:, 20]
    rows[::5, 16:], label[::3] = np.nan, np.nan
    work.save(image=rows[:, :16], tags=rows[:, 16:], label=label)
    (work / "job.yaml").write_text(JOB)

    def on_two_nodes(ranks, *arguments, status=0):
        done = work.execute(["srun", "--mpi=pmix", "--nodes=2", f"--ntasks={ranks}", "harmonium", *arguments], status)
        assert f"{ranks} ranks" in done.stderr

    on_two_nodes(2, "train", "job.yaml", "--stop-after", 47, status=STOPPED)
    assert (work.updates("run/checkpoints")[-1], work.metrics()[-1]["layer"]) == (47, "image2")
    on_two_nodes(3, "resume", "run", "--stop-after", 143, status=STOPPED)
    assert 120 < work.metrics()[-1]["update"] < 180
    on_two_nodes(2, "resume", "run")

    work.run("train", "job.yaml", "output=unbroken")
    broken, unbroken = ({k: v.tobytes() for k, v in work.parameters(run).items()} for run in ("run", "unbroken"))
    assert "connections/label-joint/weight" in unbroken
    assert broken == unbroken
    assert work.measurements() == work.measurements("unbroken")
