"""Checks that each folder of src/ includes only itself and the folders before it in src/meson.build."""

import re
import sys
from pathlib import Path

OWNERS = {"mpi.h": "cluster", "hdf5.h": "store", "yaml.h": "job", "kernel/cpu/": "kernel"}


def main() -> int:
    source = Path("src")
    listed = re.search(r"foreach folder : \[(.*?)\]", (source / "meson.build").read_text(), re.DOTALL)
    assert listed
    order = [*re.findall(r"'(\w+)'", listed[1]), "cli"]
    faults = []
    for path in sorted(source.rglob("*.[ch]")):
        folder = path.parts[1]
        for header in re.findall(r'#include ["<](.*)[">]', path.read_text()):
            used = header.split("/")[0]
            if used in order and order.index(used) > order.index(folder):
                faults.append(f"{path}: {folder}/ comes before {used}/, so it may not include {header}")
            faults += [
                f"{path}: only {owner}/ may include {header}"
                for prefix, owner in OWNERS.items()
                if header.startswith(prefix) and folder != owner
            ]
    print("\n".join(faults), end="\n" if faults else "")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
