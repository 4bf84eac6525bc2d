"""What users receive: the installed program, library and header, and the example jobs."""

import gzip
import os
import shlex
from pathlib import Path

import numpy as np
import pytest
import yaml
from support import PROGRAM, SOURCE, STOPPED, Workspace, binary_rows, grey_rows, idx_bytes

BUILD = Path(os.environ.get("HARMONIUM_BUILD", PROGRAM.parents[1]))
JOBS = sorted((SOURCE / "jobs").rglob("*.yaml"))

CLIENT = r"""
#include <harmonium/harmonium.h>
#include <stdio.h>

int main(int argc, char **argv) {
    hm_context *context = NULL;
    hm_error error;
    const hm_job_request request = {.path = argv[argc - 1]};
    hm_status status = hm_context_open(NULL, &context, &error);
    if (status == HM_OK) status = hm_train(context, &request, &error);
    puts(status == HM_OK ? hm_version() : error.message);
    hm_context_close(context);
    return status;
}
"""


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """An installation that has been moved away from where it was put."""
    work = Workspace(tmp_path_factory.mktemp("installed"))
    work.execute(["meson", "install", "-C", BUILD, "--no-rebuild"], env={"DESTDIR": str(work / "staged")})
    (program,) = (work / "staged").rglob("bin/harmonium")
    return program.parents[1].rename(work / "moved here")


def test_the_installed_program_runs_with_its_own_library(prefix, trained):
    program = prefix / "bin/harmonium"
    trained.execute([program, "train", "job.yaml", "output=installed"])
    assert trained.bits("installed") == trained.bits()
    (library,) = (line for line in trained.execute(["ldd", program]).stdout.splitlines() if "libharmonium" in line)
    assert f"=> {prefix}/" in library


def test_the_jobs_and_the_schema_are_installed(prefix):
    shared = prefix / "share/harmonium"
    assert [path.name for path in sorted((shared / "jobs").rglob("*.yaml"))] == [path.name for path in JOBS] != []
    assert (shared / "job.schema.json").read_text() == (SOURCE / "schemas/job.schema.json").read_text()


def test_a_c_program_trains_through_the_installed_library(prefix, small):
    (library,) = prefix.rglob("libharmonium.so")
    (small / "client.c").write_text(CLIENT)
    compiler = [*shlex.split(os.environ.get("HARMONIUM_CC", "cc")), "-std=c99", "-Wall", "-Wextra", "-Wpedantic"]
    linking = [f"-L{library.parent}", f"-Wl,-rpath,{library.parent}", "-lharmonium"]
    small.execute([*compiler, "-Werror", f"-I{prefix}/include", "client.c", "-o", "client", *linking])

    done = small.execute(["./client", "job.yaml"])
    assert (f"harmonium {done.stdout}", done.stderr) == (small.run("--version").stdout, "")
    small.run("train", "job.yaml", "output=by-command")
    assert small.bits() == small.bits("by-command")
    failed = small.execute(["./client", "lost.yaml"], status=2)
    assert "lost.yaml" in failed.stdout
    assert failed.stderr == ""


def stand_in_data(work, job):
    """Overrides that point each source at generated rows: grey levels if the job preprocesses them, else 0 and 1."""
    overrides = []
    for name, pathway in job["model"]["pathways"].items():
        settings = pathway.get("input", {})
        make = grey_rows if settings.get("preprocess") else binary_rows
        rows = make(300, int(np.prod(settings.get("shape", 784 if settings.get("preprocess") else 30))))
        if any("patches" in step for step in settings.get("preprocess", [])):
            rows = rows[:5].reshape(5, 28, 28)
        (work / f"{name}.gz").write_bytes(gzip.compress(idx_bytes(rows), compresslevel=1))
        splits = [split for split in ("train", "valid", "test") if name in job["data"].get(split, {})]
        overrides += [f"data.{split}.{name}={name}.gz" for split in splits]
        overrides += [f"data.{split}.pair_by.{name}=classes.npy" for split in splits if "pair_by" in job["data"][split]]
    work.save(classes=np.arange(300) % 3)
    overrides += ["data.train.weight=classes.npy"] if "weight" in job["data"]["train"] else []
    overrides += [
        f"data.{split}.stratify=classes.npy" for split in ("valid", "test") if "stratify" in job["data"].get(split, {})
    ]
    return overrides + [
        f"evaluate.{i}.labels=classes.npy" for i, each in enumerate(job.get("evaluate", [])) if "labels" in each
    ]


@pytest.mark.parametrize("path", JOBS, ids=lambda path: path.stem)
def test_an_example_job_passes_check_and_trains(work, path):
    job = yaml.safe_load(path.read_text())
    data = stand_in_data(work, job)
    stages = work.result("check", path, *data)["stages"]
    if not stages:
        work.run("train", path, *data, "output=run")
        assert np.isfinite(work.array("recall", "run", "--split", "train")).all()
        return
    lists = {f"pathways.{name}.layers": each.get("layers", []) for name, each in job["model"]["pathways"].items()}
    for key, layers in {**lists, "fusion": job["model"].get("fusion", [])}.items():
        data += [f"model.{key}.{i}.size={min(layer['size'], 70)}" for i, layer in enumerate(layers)]
    work.run("train", path, *data, "output=run", "--stop-after", 1, status=STOPPED)

    brief = [f"stages.{stage['stage']}.updates=3" for stage in stages]
    brief += [
        f"stages.{i}.layers.{name}.updates=3"
        for i, stage in enumerate(job.get("stages", []))
        for name in stage.get("layers", [])
    ]
    evaluations = "[{method: ais, chains: 8, steps: 5}]" if "evaluate" in job else "[]"
    results = work.results("resume", "run", *brief, f"evaluate={evaluations}")
    assert work.metrics()[-1]["update"] == 3 * len(stages)
    assert "evaluate" not in job or np.isfinite(results[0]["log_likelihood"]["value"])
