"""No result replaces a file that the job or the command line stands for."""

import shutil

import nibabel
import numpy as np
import yaml
from PIL import Image


def test_a_result_spares_every_file_of_a_split_that_is_not_loaded(trained):
    (trained / "scans").mkdir()
    Image.new("L", (4, 4)).save(trained / "scans/a.png")
    shutil.copy(trained / "test.npy", trained / "part1.npy")
    (trained / "list.txt").write_text("test.npy\npart1.npy\n")
    (trained / "names.csv").write_text("cat\ndog\n")
    nibabel.save(nibabel.Nifti1Pair(np.zeros((4, 4, 1), np.uint8), np.eye(4)), trained / "pair.hdr")
    (trained / "voxels.npy").hardlink_to(trained / "pair.img")
    job = yaml.safe_load((trained / "run/job.yaml").read_text())
    for source, member in [
        ({"file": "../test.npy"}, "train.npy"),
        ({"file": "../part*.npy"}, "part1.npy"),
        ({"file": "../part{id}.npy"}, "part1.npy"),
        ({"file": "../list.txt"}, "part1.npy"),
        ({"file": "../scans"}, "scans/a.png"),
        ({"file": "../test.npy", "names": "../names.csv"}, "names.csv"),
        ({"file": "../pair.hdr"}, "voxels.npy"),
    ]:
        job["data"]["test"]["v"] = source
        (trained / "run/job.yaml").write_text(yaml.safe_dump(job))
        assert "holds the data of run/job.yaml:" in trained.refusal("sample", "run", "-o", member)
    trained.run("sample", "run", "-n", 1, "--sweeps", 1, "-o", "part1.npy")


def test_a_result_spares_the_files_of_the_command_line(trained):
    for part in ("part1.npy", "part2.npy"):
        shutil.copy(trained / "test.npy", trained / part)
    for names in ("names.csv", "names.h5"):
        (trained / names).write_text("".join(f"unit{i}\n" for i in range(16)))
    for words in [
        ("infer", "run", "--data", "part*.npy", "-o", "part2.npy"),
        ("score", "run", "--data", "v={file: part1.npy, names: names.csv}", "-o", "names.csv"),
        ("convert", "v={file: part1.npy, names: names.h5}", "-o", "names.h5"),
    ]:
        assert "holds the data" in trained.refusal(*words)
