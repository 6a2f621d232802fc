#!/usr/bin/env python3
"""Times veq on generated files of 200 and 2,000 functions: cold, unchanged and after one edit."""

import argparse
import json
import statistics
import sys
import tempfile
from pathlib import Path

import workload
from measure import Measured, measure


def check(veq: Path, folder: Path, *options: str) -> Measured:
    run = measure([str(veq), "old.rs", "new.rs", "--format=json", *options], folder)
    if run.code != 0:
        sys.exit(f"veq ended with {run.code}:\n{run.stderr}")
    return run


def size(veq: Path, count: int) -> Measured:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        old, new = workload.sides(count, seed=count)
        (folder / "old.rs").write_text(old)
        file = workload.write_crate(folder, "new.rs", new)
        one_core = measure(["taskset", "-c", "0", str(veq), "old.rs", "new.rs", "--cache-dir=alone"], folder)
        cold = check(veq, folder)
        cargo = ["cargo", "check", "--quiet", "--offline"]
        measure(cargo, folder)
        reruns = [check(veq, folder).seconds / measure(cargo, folder).seconds for _ in range(15)]
        workload.edit(file)
        edited = check(veq, folder)
        rerun = sum(not function["cached"] for function in json.loads(edited.stdout)["functions"])
    print(
        f"{count:>9}{cold.seconds:8.2f}{cold.peak_mib:8.0f}{one_core.seconds / cold.seconds:11.2f}"
        f"{statistics.median(reruns):19.2f}{edited.seconds:10.2f}{rerun:13}",
        flush=True,
    )
    return cold


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("veq", type=Path)
    veq = parser.parse_args().veq.resolve()
    print("functions  cold s     MiB  2 cores/1  rerun/cargo check  edited s  pairs rerun")
    small, large = size(veq, 200), size(veq, 2000)
    print(f"growth: {large.seconds / small.seconds:.1f} in time, {large.peak_mib / small.peak_mib:.1f} in memory")


if __name__ == "__main__":
    main()
