#!/usr/bin/env python3
"""Times veq on generated files of 200 and 2,000 functions: cold, unchanged and after one edit."""

import argparse
import json
import random
import statistics
import sys
import tempfile
from pathlib import Path

from measure import Measured, measure

MANIFEST = '[package]\nname = "scale"\nedition = "2024"\n\n[lib]\npath = "new.rs"\n\n[workspace]\n'
# Each is (signature, old body, new body), with K for a constant.
REWRITES = [
    ("(x: u32, y: u32) -> u32", "x / 8 ^ y.wrapping_add(K)", "x >> 3 ^ y.wrapping_add(K)"),
    ("(x: u16) -> Option<u16>", "x.checked_sub(K)", "if x < K { None } else { Some(x - K) }"),
    ("(a: [u16; 4]) -> bool", "a.contains(&K)", "a.iter().any(|&x| x == K)"),
    ("(x: &mut u64)", "*x = (*x).max(K)", "if *x < K { *x = K }"),
    ("(x: i32) -> i32", "x.rotate_left(3) ^ K", "x.rotate_left(3) ^ K"),
]


def write_sides(folder: Path, count: int) -> None:
    generator = random.Random(count)
    chosen = [(generator.choice(REWRITES), str(generator.randrange(2, 60000))) for _ in range(count)]
    for side, name in ((1, "old.rs"), (2, "new.rs")):
        lines = (
            f"pub fn f{index}{rewrite[0]} {{ {rewrite[side].replace('K', constant)} }}\n"
            for index, (rewrite, constant) in enumerate(chosen)
        )
        (folder / name).write_text("".join(lines) + "pub fn edited(x: u8) -> u8 { x / 2 }\n")
    (folder / "Cargo.toml").write_text(MANIFEST)


def check(veq: Path, folder: Path, *options: str) -> Measured:
    run = measure([str(veq), "old.rs", "new.rs", "--format=json", *options], folder)
    if run.code != 0:
        sys.exit(f"veq ended with {run.code}:\n{run.stderr}")
    return run


def size(veq: Path, count: int) -> Measured:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        write_sides(folder, count)
        one_core = measure(["taskset", "-c", "0", str(veq), "old.rs", "new.rs", "--no-cache"], folder)
        cold = check(veq, folder)
        cargo = ["cargo", "check", "--quiet", "--offline"]
        measure(cargo, folder)
        reruns = [check(veq, folder).seconds / measure(cargo, folder).seconds for _ in range(15)]
        new = folder / "new.rs"
        new.write_text(new.read_text().replace("{ x / 2 }", "{ x >> 1 }"))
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
