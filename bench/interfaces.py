#!/usr/bin/env python3
"""Times each of veq's interfaces on a small and a large input: cold, unchanged and after one edit.

Each time stands beside that of `cargo check` on the same code in the same state. Linux only.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import workload
from latency import CARGO_CHECK, watching
from measure import Measured, measure
from verieasy import TESTING

RERUNS = 5


def succeed(command: list[str], folder: Path) -> Measured:
    run = measure(command, folder)
    if run.code != 0:
        sys.exit(f"{' '.join(command)} ended with {run.code}:\n{run.stdout[-2000:]}{run.stderr}")
    return run


def states(command: list[str], folder: Path, edited: Path) -> tuple[list[float], float]:
    """The seconds cold, unchanged and after an edit, and the peak memory."""
    cold = succeed(command, folder)
    unchanged = statistics.median(succeed(command, folder).seconds for _ in range(RERUNS))
    workload.edit(edited)
    return [cold.seconds, unchanged, succeed(command, folder).seconds], cold.peak_mib


class Table:
    def __init__(self, veq: str, scratch: Path, count: int, seed: int) -> None:
        self.veq, self.scratch, self.count, self.seed = veq, scratch, count, seed
        self.old, self.new = workload.sides(count, seed)
        file = workload.write_crate(scratch / "cargo", "new.rs", self.new)
        self.cargo, memory = states(CARGO_CHECK, file.parent, file)
        self.row("`cargo check`", self.cargo, memory)

    def row(self, name: str, seconds: list[float | None] | list[float], memory: float) -> None:
        cells = [f"{own:.{2 if own >= 0.1 else 3}f} ({own / peer:.1f})" if own else "" for own, peer in zip(seconds, self.cargo)]
        print(f"| {name} | {self.count:,} | {' | '.join(cells)} | {memory:.0f} |", flush=True)

    def folder(self, name: str) -> Path:
        folder = self.scratch / name
        workload.write_crate(folder, "new.rs", self.new)
        (folder / "old.rs").write_text(self.old)
        return folder

    def files(self) -> None:
        folder, sides = self.folder("files"), ["old.rs", "new.rs"]
        self.row("`check` on files", *states([self.veq, "check", *sides], folder, folder / "new.rs"))
        succeed([self.veq, "cache", "export", "archive"], folder)
        commands = {
            "`explain`": ["explain", workload.EDITED],
            "`export --as proptest`": ["export", "*", *sides, "--as=proptest", "-oproject"],
            "`cache import`": ["cache", "--cache-dir=imported", "import", "archive"],
        }
        for name, words in commands.items():
            run = succeed([self.veq, *words], folder)
            self.row(name, [None, run.seconds, None], run.peak_mib)

    def crates(self) -> None:
        workload.write_crate(self.scratch / "old", "lib.rs", self.old)
        file = workload.write_crate(self.scratch / "new", "lib.rs", self.new)
        self.row("`check` on crates", *states([self.veq, "check", "old", "new"], self.scratch, file))

    def revision(self) -> None:
        file = workload.write_crate(self.scratch / "repository", "lib.rs", self.old)
        identity = ["-c", "user.name=bench", "-c", "user.email=bench@example.invalid"]
        for words in (["init"], ["add", "."], [*identity, "commit", "-mold"]):
            subprocess.run(["git", *words], cwd=file.parent, check=True, capture_output=True)
        file.write_text(self.new)
        self.row("`check --base`", *states([self.veq, "check", "--base=HEAD"], file.parent, file))

    def watch(self) -> None:
        folder, start = self.folder("watch"), time.perf_counter()
        with watching([self.veq, "watch", "old.rs", "new.rs"], folder) as watch:
            cold, start = time.perf_counter() - start, time.perf_counter()
            workload.edit(folder / "new.rs")
            watch.until("Watching")
            self.row("`watch`", [cold, None, time.perf_counter() - start], watch.memory("VmHWM"))

    def prove(self) -> None:
        file = workload.write_crate(self.scratch / "prove", "lib.rs", workload.harnesses(self.count, self.seed))
        self.row("`prove`", *states([self.veq, "prove", "lib.rs"], file.parent, file))

    def verieasy(self, program: Path) -> None:
        folder = self.folder("verieasy")
        (folder / "workflow.toml").write_text(TESTING)
        command, runs = [str(program.resolve()), "old.rs", "new.rs"], []
        for state in ("cold", "unchanged", "edited"):
            if state == "edited":
                workload.edit(folder / "new.rs")
            # Left to itself it deletes its build folder, and every run is cold.
            runs.append(measure(command, folder, {"CARGO_TARGET_DIR": str(folder / "target")}))
            if "remain unverified" in runs[-1].stdout + runs[-1].stderr:
                sys.exit(f"Veri-easy did not compare every function:\n{runs[-1].stdout[-2000:]}")
        self.row("Veri-easy", [run.seconds for run in runs], runs[0].peak_mib)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("veq", type=Path)
    parser.add_argument("--verieasy", type=Path, help="a peer's binary")
    parser.add_argument("--sizes", type=int, nargs="+", default=[10, 1000], help="numbers of functions")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    os.environ.pop("CARGO_TARGET_DIR", None)
    os.environ["NO_COLOR"] = "1"
    print("Seconds, and in brackets the ratio to `cargo check`.\n")
    print(f"| Interface | Functions | Cold | Unchanged | After an edit | MiB |\n{'|---' * 6}|")
    steps: list[Callable[[Table], None]] = [Table.files, Table.crates, Table.revision, Table.watch, Table.prove]
    if options.verieasy:
        steps.append(lambda table: table.verieasy(options.verieasy))
    for count in options.sizes:
        with tempfile.TemporaryDirectory() as scratch:
            table = Table(str(options.veq.resolve()), Path(scratch), count, options.seed)
            for step in steps:
                step(table)


if __name__ == "__main__":
    main()
