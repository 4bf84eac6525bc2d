"""The schema and the checker agree, as PyYAML and jsonschema see them. Arguments: print-job, the schema, a job."""

import json
import subprocess
import sys

try:
    import jsonschema
    import yaml
except ImportError as missing:
    print(missing)
    sys.exit(77)  # meson reports a skip

print_job, schema_file, job_file = sys.argv[1:]
with open(schema_file, encoding="utf-8") as file:
    schema = json.load(file)
jsonschema.Draft7Validator.check_schema(schema)
validator = jsonschema.Draft7Validator(schema)

with open(job_file, encoding="utf-8") as file:
    job = yaml.safe_load(file)
validator.validate(job)

filled = yaml.safe_load(subprocess.check_output([print_job, job_file]))
validator.validate(filled)
assert filled["name"] == "2027"
assert list(filled["model"]["pathways"]) == ["on"]
assert filled["stages"][0]["optimizer"]["epsilon"] == 1e-10
assert filled["stages"][1]["optimizer"]["weight_decay"] == 5e-5

for key, value in [
    ("sede", 1),
    ("name", "../x"),
    ("device", "tpu"),
    ("model", {"pathways": {"a-b": {}}}),
    ("checkpoint", {"every": "soon"}),
    ("evaluate", [{"method": "exact", "steps": 5}]),
    ("stages", [{"batch": 0}]),
    ("stages", [{"epochs": 1, "updates": 1}]),
    ("stages", [{"optimizer": {"beta2": 0.9}}]),
    ("stages", [{"optimizer": {"momentum": 1}}]),
    ("stages", [{"sampler": {"sweeps": {"from": 1, "over": 5}}}]),
]:
    assert not validator.is_valid({**job, key: value}), (key, value)
    refusal = subprocess.run([print_job, job_file, f"{key}={json.dumps(value)}"], capture_output=True, check=False)
    assert refusal.returncode == 2, (key, value)
