#!/usr/bin/env python3
"""Fits the costs in backends/core/src/work/prover.rs to CPU time. It needs NumPy and SciPy.

Each LOG is the standard error of a release build of veq with `--features veq-core/calibration`.
"""

import argparse
from pathlib import Path

import numpy
from scipy.optimize import nnls

# Rounds of reweighting, after which a few odd samples no longer pull the fit.
ROUNDS = 8


def samples(log):
    """The CPU time, the work charged and the counts of each stretch of work."""
    for line in log.read_text(errors="replace").splitlines():
        if line.startswith("calibration "):
            _, taken, charged, *counts = line.split()
            pairs = (count.split("=") for count in counts)
            yield int(taken), int(charged), {unit: int(times) for unit, times in pairs}


def fit(counts, taken, weights):
    """Costs that are not negative, and that make the relative errors small."""
    trust = numpy.ones(len(taken))
    expected = taken
    norms = numpy.linalg.norm(counts, axis=0) + 1
    for _ in range(ROUNDS):
        scale = numpy.sqrt(weights * trust / expected)
        costs = nnls(counts / norms * scale[:, None], taken * scale)[0] / norms
        expected = counts @ costs + 1
        trust = 1 / numpy.maximum(1, abs(taken / expected - 1))
    return costs


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("logs", metavar="LOG", nargs="+", type=Path)
    logs = parser.parse_args().logs
    rows = [(index, *sample) for index, log in enumerate(logs) for sample in samples(log)]
    units = sorted({unit for *_, counts in rows for unit in counts})
    origin, taken, charged = (numpy.array([row[at] for row in rows]) for at in range(3))
    counts = numpy.array([[row[3].get(unit, 0) for unit in units] for row in rows], float)
    # A long run counts for more than a short one, but not in proportion.
    weights = 1 / numpy.sqrt(numpy.bincount(origin, taken)[origin])
    costs = fit(counts, taken, weights)

    print(f"{'unit':16} {'ns':>10} {'share':>6}")
    for unit, cost, total in zip(units, costs, counts.sum(axis=0)):
        print(f"{unit:16} {cost:10.1f} {cost * total / taken.sum():6.1%}")
    print(f"\n{'log':36} {'CPU s':>6} {'CPU/charged':>12} {'CPU/fitted':>11}")
    for index in sorted(set(origin)):
        own = origin == index
        cpu = taken[own].sum()
        ratios = cpu / charged[own].sum(), cpu / (counts[own] @ costs).sum()
        print(f"{logs[index].stem:36} {cpu / 1e9:6.1f} {ratios[0]:12.2f} {ratios[1]:11.2f}")


if __name__ == "__main__":
    main()
