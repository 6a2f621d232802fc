#!/usr/bin/env python3
"""Times `lockstep`: against `cargo check` on real changes, and as a callee or the callers grow. Linux only."""

import argparse
import os
import re
import shutil
import statistics
import subprocess
import tempfile
from pathlib import Path

from latency import CARGO_CHECK
from measure import measure

OPTIONS = ["--debug", "--components=identical,lockstep", "--log=verbose"]
RUNS = 5


def attempts(veq: Path, folder: Path) -> tuple[list[float], float]:
    """The seconds of each attempt from an empty store, and the peak memory. The first reads all the MIR."""
    shutil.rmtree(folder / ".veq", ignore_errors=True)
    run = measure([str(veq), "check", "old", "new", *OPTIONS], folder)
    return [int(it) / 1e6 for it in re.findall(r"(?m)^ *attempted .* in (\d+) µs$", run.stderr)], run.peak_mib


def real(veq: Path, source: Path, scratch: Path) -> list[float]:
    """Each attempt's ratio to a `cargo check` of the new side whose dependencies are built."""
    folder = Path(shutil.copytree(source, scratch / source.name, ignore=shutil.ignore_patterns("target", ".veq")))
    subprocess.run(CARGO_CHECK, cwd=folder / "new", check=True, capture_output=True)
    checks = []
    for _ in range(RUNS):
        (folder / "new/src/lib.rs").touch()
        checks.append(measure(CARGO_CHECK, folder / "new").seconds)
    seconds, memory = attempts(veq, folder)
    ratios = [it / statistics.median(checks) for it in seconds]
    if ratios:
        print(f"{source.name}: {len(ratios)} attempts, median {statistics.median(ratios):.3f}, {memory:.0f} MiB", flush=True)
    return ratios


def grown(veq: Path, scratch: Path, lines: int, callers: int) -> float:
    """The seconds of all attempts, for one edited function with a callee and callers that are unchanged."""
    callee = "".join(f"if x & {line} == 1 {{ x = x.rotate_left(3) ^ {line}; }}\n" for line in range(lines))
    users = "".join(f"pub fn f{index}(x: u32) -> u32 {{ edited(x ^ {index}) }}\n" for index in range(callers))
    folder = scratch / f"grown-{lines}-{callers}"
    for side, half in (("old", "/ 2"), ("new", ">> 1")):
        (folder / side / "src").mkdir(parents=True)
        (folder / side / "Cargo.toml").write_text('[package]\nname = "grown"\nedition = "2024"\n\n[workspace]\n')
        edited = f"pub fn edited(x: u32) -> u32 {{ callee(x {half}) }}\n"
        (folder / side / "src/lib.rs").write_text(f"fn callee(mut x: u32) -> u32 {{ {callee} x }}\n{edited}{users}")
    return statistics.median(sum(attempts(veq, folder)[0]) for _ in range(RUNS))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("veq", type=Path)
    parser.add_argument("changes", type=Path, nargs="*", help="a folder with the crates `old` and `new`")
    arguments = parser.parse_args()
    os.environ.pop("CARGO_TARGET_DIR", None)
    veq = arguments.veq.resolve()
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        ratios = [ratio for source in arguments.changes for ratio in real(veq, source, scratch)]
        if ratios:
            print(f"{len(ratios)} attempts: median {statistics.median(ratios):.3f} of `cargo check`, worst {max(ratios):.1f}")
        small = grown(veq, scratch, 100, 100)
        print(f"100 lines and 100 callers: {small * 1e3:.1f} ms")
        print(f"ten times the callee: {grown(veq, scratch, 1000, 100) / small:.2f} times that")
        print(f"ten times the callers: {grown(veq, scratch, 100, 1000) / small:.2f} times that")


if __name__ == "__main__":
    main()
