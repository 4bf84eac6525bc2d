"""What `submit`, `launch` and `status` do without SLURM. tests/slurm has the rest."""

import json
import re
import shlex

import numpy as np
import pytest
import yaml
from support import BAD_INPUT, PROGRAM, SOURCE, STOPPED, Workspace

AWKWARD = """a b 'c' "d" $HOME $(touch x) `touch x` %j #e; *"""

# For each key: a value, and the line that it puts in the script of a sweep of two runs.
KEYS = {
    "nodes": ("1e1", "#SBATCH --nodes=10"),
    "tasks_per_node": ("4", "#SBATCH --ntasks-per-node=4"),
    "cpus_per_task": ("16", "#SBATCH --cpus-per-task=16"),
    "gpus": ("a100:2", "#SBATCH --gpus-per-node=a100:2"),
    "memory": ("16G", "#SBATCH --mem=16G"),
    "time": ("2-00", "#SBATCH --time=2-00"),
    "partition": ('"a,b"', "#SBATCH --partition=a,b"),
    "account": ("physics", "#SBATCH --account=physics"),
    "qos": ("long", "#SBATCH --qos=long"),
    "constraint": ("intel&(ib|opa)", "#SBATCH --constraint=intel&(ib|opa)"),
    "concurrent": ("3", "#SBATCH --array=0-1%3"),
    "launcher": ("mpirun", " launch --launcher mpirun "),
    "mpi": ("pmi2", "export SLURM_MPI_TYPE=pmi2"),
    "setup": ("[module load gcc, export A=$B]", "\nmodule load gcc\nexport A=$B\n"),
    "options": ("[--exclusive, --comment=two words]", '#SBATCH --exclusive\n#SBATCH --comment="two words"\n'),
}


@pytest.fixture(autouse=True)
def _no_site(monkeypatch, tmp_path):
    """Hides the user's own config file, and any real SLURM."""
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("PATH", str(tmp_path / "no-programs"))
    monkeypatch.delenv("XDG_CONFIG_HOME", raising=False)
    monkeypatch.delenv("HARMONIUM_CONFIG", raising=False)


def script(work, *words, env=None):
    before = work.contents()
    text = work.run("submit", *words, "--dry-run", env=env).stdout
    assert work.contents() == before
    return text


def directives(text):
    lines = [shlex.split(line)[1] for line in text.splitlines() if line.startswith("#SBATCH ")]
    return {name[2:]: value for name, _, value in (line.partition("=") for line in lines)}


def launched(work, text, task=0):
    """Runs a script with a stand-in for the program, and returns its working folder and arguments."""
    stand_in, count = re.subn(r"(?m)^exec .* launch ", lambda _: "printf '%s\\0' \"$PWD\" ", text)
    assert count == 1
    words = work.execute(["/bin/bash", "-c", f"cd /\n{stand_in}", "SCRIPT"], env={"SLURM_ARRAY_TASK_ID": str(task)})
    folder, *arguments = words.stdout.split("\0")[:-1]
    assert arguments[:4] == ["--launcher", "srun", "--script", "SCRIPT"]
    return folder, arguments[4:]


def swept(work, *overrides):
    """The names of the runs' folders, in the order of the array."""
    text = script(work, "job.yaml", *overrides)
    count = int(directives(text)["array"].removeprefix("0-")) + 1
    return [launched(work, text, task)[1][1].split("/")[-3] for task in range(count)]


def write_config(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def test_the_plain_script(small):
    text = script(small, "job.yaml")
    assert text.startswith("#!/bin/bash\n")
    assert directives(text) == {
        "job-name": "job",
        "output": f"{small / 'run/slurm'}/%j.log",
        "open-mode": "append",
        "nodes": "1",
        "ntasks-per-node": "1",
        "cpus-per-task": "1",
        "requeue": "",
    }
    assert shlex.split(text.splitlines()[-1])[:3] == ["exec", str(PROGRAM), "launch"]
    assert launched(small, text) == (str(small.folder), ["train", str(small / "run/slurm/job.yaml")])
    assert script(small, "train", "job.yaml") == text


def test_every_key_has_a_case():
    schema = json.loads((SOURCE / "schemas/job.schema.json").read_text())
    assert set(KEYS) == set(schema["properties"]["slurm"]["properties"])


@pytest.mark.parametrize("key", KEYS)
def test_a_key_reaches_the_script_from_the_job_or_the_config_file(small, key):
    value, line = KEYS[key]
    assert line not in script(small, "job.yaml", "seed=1,2")
    text = script(small, "job.yaml", "seed=1,2", f"slurm.{key}={value}")
    assert line in text
    write_config(small / "home/.config/harmonium/config.yaml", f"slurm:\n  {key}: {value}\n")
    assert script(small, "job.yaml", "seed=1,2") == text


@pytest.mark.parametrize(("time", "signal"), [("14:59", None), ("15", "B:USR1@120"), ("1-0", "B:USR1@120")])
def test_only_a_long_job_asks_for_a_warning(small, time, signal):
    assert directives(script(small, "job.yaml", f"slurm.time={time}")).get("signal") == signal


def test_the_job_overrides_the_config_file_and_adds_to_its_lists(small):
    config = "slurm: {account: site, qos: site, setup: [echo site], options: [--nice=1]}"
    write_config(small / "home/.config/harmonium/config.yaml", config)
    text = script(small, "job.yaml", "slurm={qos: mine, setup: echo mine, options: --nice=2}")
    assert (directives(text)["account"], directives(text)["qos"]) == ("site", "mine")
    assert "\necho site\necho mine\n" in text
    assert "#SBATCH --nice=1\n#SBATCH --nice=2\n" in text


def test_where_the_config_file_is(small):
    env = {}
    for variable, value, path in [
        ("HOME", "home", "home/.config/harmonium/config.yaml"),
        ("XDG_CONFIG_HOME", "xdg", "xdg/harmonium/config.yaml"),
        ("HARMONIUM_CONFIG", "named.yaml", "named.yaml"),
    ]:
        write_config(small / path, f"slurm: {{account: {variable}}}")
        env[variable] = str(small / value)
        assert directives(script(small, "job.yaml", env=env))["account"] == variable
    (small / "named.yaml").write_text("# nothing yet\n")
    assert "account" not in directives(script(small, "job.yaml", env=env))


@pytest.mark.parametrize(
    ("config", "message"),
    [
        (None, "site.yaml: .*No such file"),
        ("slurm:\n  acount: a\n", 'site.yaml:2:3: unknown key "acount"; did you mean "account"'),
        ("seed: 2\n", 'site.yaml:1:1: unknown key "seed"'),
        ("slurm: {nodes: 0}\n", "site.yaml:1:16: "),
    ],
)
def test_a_bad_config_file_is_refused(small, config, message):
    if config:
        (small / "site.yaml").write_text(config)
    assert re.search(message, small.refusal("submit", "job.yaml", env={"HARMONIUM_CONFIG": "site.yaml"}))


def test_a_sweep_has_every_combination(small):
    names = [f"seed={seed},stages.0.batch={batch}" for seed in (1, 2) for batch in (8, 16, 32)]
    assert swept(small, "seed=1,2", "monitor.rows=5", "stages.0.batch=8,16,32") == names
    assert directives(script(small, "job.yaml", "seed=1,2"))["output"].endswith("/run/slurm/%A_%a.log")


def test_commas_in_brackets_and_quotes_do_not_sweep(small):
    assert "array" not in directives(script(small, "job.yaml", "stages.0={updates: 5, batch: 4}", "name='a,b'"))
    assert len(swept(small, "stages.0.optimizer={method: sgd, rate: 0.1},adam")) == 2


def test_a_sweep_leaves_out_its_finished_runs(small):
    small.run("train", "job.yaml", "seed=2", "output=run/seed=2")
    small.run("train", "job.yaml", "seed=3", "output=run/seed=3", "--stop-after", "5", status=STOPPED)
    assert swept(small, "seed=1,2,3") == ["seed=1", "seed=3"]


def values(count):
    return ",".join(str(number + 1) for number in range(count))


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["absent.yaml"], "absent.yaml"),
        (["job.yaml", "stages.0.epocs=2"], 'did you mean "epochs"'),
        (["job.yaml", "data.train.v=absent.npy"], "absent.npy"),
        (["job.yaml", "data.train.v=grey.npy"], "grey.npy"),
        (["job.yaml", "slurm.time=4h"], "time is HOURS:MM:SS"),
        (["job.yaml", "slurm.options=-N2"], "--NAME=VALUE"),
        (["job.yaml", "slurm.options=--array=1-2"], "--array is Harmonium's own"),
        (["job.yaml", "--stop-after", "5"], "takes no --stop-after"),
        (["job.yaml", "--json"], "harmonium status"),
        (["job.yaml", "stages.0.batch=8,0"], "stages.0.batch=0: "),
        (["job.yaml", "seed=1,1"], "would share the folder seed=1"),
        (["job.yaml", "slurm.nodes=1,2"], "share this key"),
        (["job.yaml", "output=a,b"], "share this key"),
        (["job.yaml", f"seed={values(101)}", f"stages.0.batch={values(100)}"], "at most 10000 runs"),
        (["job.yaml", f"data.train.v=train.npy,{'./' * 130}train.npy"], "name is too long"),
        (["job.yaml", "output=back\\slash"], "backslash"),
        (["job.yaml", 'output="two\\nlines"'], "one line of text"),
        (["job.yaml", 'name="two\\nlines"'], "one line of text"),
        (["job.yaml", 'slurm.account="a\\ntouch x"'], "one line of text"),
        (["job.yaml", 'slurm.options="--comment=a\\ntouch x"'], "one line of text"),
        (["check", "job.yaml"], "check needs no cluster"),
        (["evaluate", "absent"], "absent"),
    ],
)
def test_bad_work_is_refused_with_nothing_written(small, words, message):
    small.save(grey=np.full((20, 16), 7))
    assert message in small.refusal("submit", *words)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["job.yaml", "seed=2"], "seed"),
        (["resume", "run", "stages.0.updates=30,40"], "cannot be resumed as a sweep"),
        (["resume", "run/model.h5", "output=branch"], "first branch off"),
        (["evaluate", "run", "--chains", "1"], "AIS takes 2 to"),
        (["evaluate", "run", "--evaluate"], "--evaluate goes with training"),
        (["evaluate", "run", "slurm.nods=2"], 'did you mean "nodes"'),
        (["infer", "run", "--split", "test", "--layer", "absent", "-o", "h.npy"], "absent"),
        (["sample", "run", "-n", "2", "-o", "out.txt"], "out.txt"),
    ],
)
def test_bad_work_on_a_run_is_refused_with_nothing_written(trained, words, message):
    assert message in trained.refusal("submit", *words)


def test_a_finished_or_busy_run_is_left_alone(trained):
    before = trained.contents()
    assert "is already finished" in trained.run("submit", "job.yaml").stderr
    assert trained.contents() == before
    assert "launch" in script(trained, "job.yaml", "--evaluate")
    assert "launch" in script(trained, "resume", "run", "stages.0.updates=30")
    with trained.endless_training("output=busy") as process:
        trained.wait_for_metrics(process, "busy", update=1)
        assert "is being trained now" in trained.run("submit", "resume", "busy").stderr


def test_another_command_takes_the_settings_of_its_run(small):
    small.run("train", "job.yaml", "slurm={nodes: 3, account: physics}")
    text = script(small, "evaluate", "run", "slurm.nodes=2", "--steps", "10")
    found = directives(text)
    assert (found["job-name"], found["nodes"], found["account"]) == ("job-evaluate", "2", "physics")
    assert launched(small, text)[1] == ["evaluate", "run", "--steps", "10"]
    (small / "run/model.h5").rename(small / "alone.h5")
    found = directives(script(small, "evaluate", "alone.h5"))
    assert (found["nodes"], found["output"]) == ("3", f"{small / 'runs/slurm'}/%j.log")


@pytest.mark.parametrize("sweep", [[], ["seed=1,2"]])
def test_awkward_names_and_folders_stay_text(work, sweep):
    (work / AWKWARD).mkdir()
    inner = Workspace(work / AWKWARD).add_small_job()
    text = script(inner, "job.yaml", f"name={json.dumps(AWKWARD)}", f"output={json.dumps(AWKWARD)}", *sweep)
    assert directives(text)["job-name"] == AWKWARD
    assert directives(text)["output"].startswith(str(inner / AWKWARD).replace("%", "%%"))
    frozen = inner / AWKWARD / ("seed=1" if sweep else "") / "slurm/job.yaml"
    assert launched(inner, text) == (str(inner.folder), ["train", str(frozen)])
    assert not list(work.folder.rglob("x"))


def test_a_working_folder_with_a_new_line_is_refused(work):
    (work / "two\nlines").mkdir()
    inner = Workspace(work / "two\nlines").add_small_job()
    assert re.search("one line of text|control character", inner.run("submit", "job.yaml", status=BAD_INPUT).stderr)
    assert not (inner / "run").exists()


def test_awkward_arguments_stay_text(trained):
    words = ["sample", "run", "-n", "2", "-o", f"{AWKWARD}\\\n#SBATCH --hold\n.npy"]
    text = script(trained, *words)
    assert launched(trained, text)[1] == words
    assert text.index("#SBATCH --hold") > text.index("\nexec ")  # where sbatch no longer reads
    assert not (trained / "x").exists()


def test_a_missing_sbatch_is_named_and_the_job_is_frozen(small):
    done = small.run("submit", "job.yaml", "seed=7", "--evaluate", status=1)
    assert (done.stdout, done.stderr) == ("", "harmonium: cannot run sbatch: it is not in PATH\n")
    frozen = yaml.safe_load((small / "run/slurm/job.yaml").read_text())
    assert (frozen["seed"], frozen["output"], len(frozen["evaluate"])) == (7, str(small / "run"), 1)
    assert (small / "run/slurm/train.sbatch").read_text() == script(small, "job.yaml", "seed=7", "--evaluate")
    small.run("train", "job.yaml")  # the folder is still free for any job


def test_launch_needs_a_job_a_known_launcher_and_a_computing_command(small):
    assert "belongs in a SLURM batch script" in small.refusal("launch", "train", "job.yaml")
    assert "needs no cluster" in small.refusal("launch", "status", "run")
    refusal = small.refusal("launch", "--launcher", "ssh", "train", "job.yaml", env={"SLURM_JOB_ID": "1"})
    assert 'srun or mpirun, not "ssh"' in refusal


def test_status_of_local_runs(small):
    small.run("train", "job.yaml", "output=runs/n=2", "evaluate=[exact]")
    small.run("train", "job.yaml", "output=runs/n=10", "--stop-after", "5", status=STOPPED)
    diverges = "stages.0.optimizer={rate: 1000, weight_decay: 1000}"
    small.run("train", "job.yaml", "output=runs/n=11", diverges, status=1)
    finished, stopped, failed = small.result("status", "runs")
    assert [run["state"] for run in (finished, stopped, failed)] == ["finished", "stopped", "failed"]
    assert (finished["update"], finished["updates"], finished["seconds_left"]) == (20, 20, 0)
    assert finished["metrics"] == small.metrics("runs/n=2")[-1]
    assert (stopped["run"], stopped["update"], stopped["updates"]) == ("runs/n=10", 5, 20)
    assert "diverged" in failed["message"]
    assert "slurm" not in finished

    lines = small.run("status", "runs/").stdout.splitlines()
    error = finished["metrics"]["valid"]["reconstruction_error"]
    likelihood = small.result("evaluate", "runs/n=2")["log_likelihood"]["value"]
    assert [re.split("  +", line) for line in lines[:3]] == [
        ["run", "state", "progress", "time left", "reconstruction", "log-likelihood", "SLURM"],
        ["runs/n=2", "finished", "100% of 20", "-", f"{error:.4g} valid", f"{likelihood:.2f} test", "-"],
        ["runs/n=10", "stopped", "25% of 20", "-", "-", "-", "-"],
    ]
    assert lines[4:] == [f"runs/n=11: {failed['message']}"]


def test_status_tells_a_live_run_from_a_killed_one(small):
    with small.endless_training() as process:
        small.wait_for_metrics(process, update=200)
        (live,) = small.result("status", "run")
    assert live["state"] == "training"
    assert live["update"] >= 200
    assert live["seconds_left"] > 0
    assert small.result("status", "run")[0]["state"] == "killed"


def test_status_goes_on_without_squeue(trained):
    (trained / "run/slurm").mkdir()
    (trained / "run/slurm/train.json").write_text('{"job": "12"}')
    done = trained.run("status", "run", "--json")
    assert "cannot run squeue" in done.stderr
    (status,) = json.loads(done.stdout)
    assert (status["state"], status["slurm"]) == ("finished", {"job": "12"})


def test_status_refuses_a_folder_without_runs(small):
    assert "is not a run folder" in small.refusal("status", ".")
    assert "absent" in small.run("status", "absent", status=BAD_INPUT).stderr
