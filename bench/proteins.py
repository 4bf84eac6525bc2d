"""Holds what a model of a protein family writes to the family's own sequences, or to its fold.

python3 bench/proteins.py pairs SAMPLES.fasta FAMILY.fasta.gz
python3 bench/proteins.py contacts COUPLINGS.csv DISTANCES.csv
"""

import argparse
import gzip
from pathlib import Path

import numpy as np

LETTERS = "-ACDEFGHIKLMNPQRSTVWY"
CONTACT_ANGSTROMS, LEAST_SEPARATION = 8, 5


def read_fasta(path: Path) -> np.ndarray:
    """One line for each sequence."""
    text = gzip.decompress(path.read_bytes()).decode() if path.suffix == ".gz" else path.read_text()
    return np.array([[LETTERS.index(letter) for letter in line] for line in text.splitlines() if line[0] != ">"])


def connected_correlations(sequences: np.ndarray) -> np.ndarray:
    """f(i a, j b) - f(i a) f(j b), for i < j."""
    one_hot = np.eye(len(LETTERS))[sequences].reshape(len(sequences), -1)
    site = np.arange(one_hot.shape[1]) // len(LETTERS)
    return np.cov(one_hot, rowvar=False, bias=True)[site[:, None] < site]


def agreement(first: np.ndarray, second: np.ndarray) -> float:
    return float(np.corrcoef(connected_correlations(first), connected_correlations(second))[0, 1])


def pairs(samples: Path, family: Path) -> None:
    sequences = read_fasta(family)
    halves = np.array_split(np.random.default_rng(0).permutation(sequences), 2)
    print(f"samples against the family: r = {agreement(read_fasta(samples), sequences):.3f}")
    print(f"one half of it against the other: r = {agreement(*halves):.3f}")


def contacts(couplings: Path, distances: Path) -> None:
    angstroms = {(min(i, j), max(i, j)): apart for i, j, apart in np.loadtxt(distances, delimiter=",", skiprows=1)}
    table = np.genfromtxt(couplings, delimiter=",", names=True)
    distant = np.sort(table[table["j"] - table["i"] >= LEAST_SEPARATION], order="score")[::-1]
    touch = np.array([angstroms[pair["i"], pair["j"]] < CONTACT_ANGSTROMS for pair in distant])
    sites = int(table["j"].max())
    for count in (sites // 2, sites, 2 * sites, len(touch)):
        print(f"contacts among the first {count} pairs: {touch[:count].mean():.3f}")


if __name__ == "__main__":
    measures = {"pairs": pairs, "contacts": contacts}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("measure", choices=measures)
    parser.add_argument("result", type=Path)
    parser.add_argument("truth", type=Path)
    arguments = parser.parse_args()
    measures[arguments.measure](arguments.result, arguments.truth)
