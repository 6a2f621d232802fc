#!/usr/bin/env python3
"""Times veq's reruns against `cargo check`, on a scratch copy of the allocator. Linux only."""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parent.parent
MANIFEST = '[package]\nname = "allocator"\nedition = "2024"\n\n[workspace]\n'
EDITED = "src/verified_impl.rs"
SIDES = ["src/original.rs", EDITED, "-p", "src/verified_proof.rs"]
CARGO_CHECK = ["cargo", "check", "--quiet", "--offline"]
MIB = 1 << 20


class Watch:
    """A running `veq watch`, read through a pipe."""

    def __init__(self, process: subprocess.Popen[str], folder: Path) -> None:
        self.process = process
        self.folder = folder

    def until(self, *starts: str) -> list[str]:
        """The lines up to one that starts with any of `starts`."""
        assert self.process.stdout
        lines: list[str] = []
        for line in self.process.stdout:
            lines.append(line.strip())
            if lines[-1].startswith(starts):
                return lines
        sys.exit("veq watch ended:\n" + "\n".join(lines))

    def save(self, text: str, *awaited: str) -> tuple[float, list[str]]:
        """The seconds from a save to the awaited line, and the lines up to it."""
        start = time.perf_counter()
        (self.folder / EDITED).write_text(text)
        self.until("Changed")
        lines = self.until(*awaited)
        return time.perf_counter() - start, lines

    def memory(self, field: str) -> float:
        """A size from /proc, in MiB."""
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.split(f"{field}:")[1].split()[0]) / 1024


@contextmanager
def watching(command: list[str], folder: Path) -> Iterator[Watch]:
    with subprocess.Popen(
        command, cwd=folder, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    ) as process:
        try:
            watch = Watch(process, folder)
            watch.until("Watching")
            yield watch
        finally:
            process.terminate()


def timed(command: list[str], folder: Path) -> float:
    start = time.perf_counter()
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        sys.exit(f"{' '.join(command)} failed:\n{result.stdout}{result.stderr}")
    return time.perf_counter() - start


def peak_memory(command: list[str], folder: Path) -> float:
    """In MiB. A child of this script would report at least the script's own size."""
    wrapped = ["/usr/bin/time", "-f", "%M", *command]
    result = subprocess.run(wrapped, cwd=folder, capture_output=True, text=True, check=True)
    return int(result.stderr.split()[-1]) / 1024


def row(name: str, ours: list[float], cargo: list[float], memory: float) -> None:
    ratios = [one / other for one, other in zip(ours, cargo, strict=True)]
    print(
        f"{name:<26}{statistics.median(ours) * 1e3:8.1f}{statistics.median(cargo) * 1e3:10.1f}"
        f"{statistics.median(ratios):8.2f}{max(ratios):8.2f}{memory:10.1f}",
        flush=True,
    )


def rerun(name: str, command: list[str], folder: Path, rounds: int) -> None:
    pairs = [(timed(command, folder), timed(CARGO_CHECK, folder)) for _ in range(rounds)]
    row(name, [ours for ours, _ in pairs], [cargo for _, cargo in pairs], peak_memory(command, folder))


def faults(watch: Watch, twin: Path, rounds: int) -> None:
    """cargo gets each edit in a twin folder, while watch is idle."""
    original = (watch.folder / EDITED).read_text()
    seeded = tomllib.loads((REPOSITORY / "tests/faults/allocator.toml").read_text())["fault"]
    found, undone, cargo = [], [], []
    for fault in seeded[:rounds]:
        faulty = original.replace(fault["find"], fault["replace"])
        (twin / EDITED).write_text(faulty)
        cargo.append(timed(CARGO_CHECK, twin))
        (twin / EDITED).write_text(original)
        timed(CARGO_CHECK, twin)

        seconds, lines = watch.save(faulty, "different", "undefined", "Watching")
        if lines[-1].startswith("Watching"):
            sys.exit(f"the fault {fault['name']} was not found")
        found.append(seconds)
        seconds, lines = watch.save(original, "Watching")
        if any(line.startswith(("checker", "rustc")) for line in lines[after_plan(lines) :]):
            sys.exit(f"undoing {fault['name']} reran a checker:\n" + "\n".join(lines))
        undone.append(seconds)
    row("fault to counterexample", found, cargo, watch.memory("VmHWM"))
    row("undo (no checker runs)", undone, cargo, watch.memory("VmHWM"))


def after_plan(lines: list[str]) -> int:
    """Where the log of a run starts. A cancelled job may still log just before that."""
    return next(index for index, line in enumerate(lines) if line.startswith("query plan"))


def size(folder: Path, pattern: str) -> float:
    """The room that the matching files take on the disk, in MiB."""
    return sum(file.stat().st_blocks * 512 for file in folder.glob(pattern)) / MIB


def many_edits(watch: Watch, edits: int) -> None:
    """Every edit is a new fault, saved as soon as the last has its counterexample."""
    original = (watch.folder / EDITED).read_text()
    print(f"\n{'edits':>6}{'resident MiB':>14}{'store MiB':>11}{'of it builds':>14}")
    for edit in range(1, edits + 1):
        faulty = original.replace("self.bits != 0", f"self.bits & !{edit} != 0")
        watch.save(faulty, "different", "Watching")
        if edit % max(edits // 10, 1) == 0:
            watch.save(original, "Watching")
            store, builds = (size(watch.folder, files) for files in (".veq/**/*", ".veq/*builds/**/*"))
            print(f"{edit:6}{watch.memory('VmRSS'):14.1f}{store:11.1f}{builds:14.1f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("veq", type=Path, help="the binary, built with --release")
    parser.add_argument("--rounds", type=int, default=15, help="reruns, and faults, to time")
    parser.add_argument("--edits", type=int, default=500, help="edits over which to follow memory")
    parser.add_argument("--timeout", help="veq's budget for a function; shortens the first run")
    arguments = parser.parse_args()
    veq = str(arguments.veq.resolve())
    options = SIDES + (["--timeout", arguments.timeout] if arguments.timeout else [])
    os.environ.pop("CARGO_TARGET_DIR", None)
    os.environ["NO_COLOR"] = "1"

    with tempfile.TemporaryDirectory() as scratch:
        folder, twin = Path(scratch, "allocator"), Path(scratch, "twin")
        for copy in folder, twin:
            shutil.copytree(REPOSITORY / "hvisor-verified-allocator/src", copy / "src")
            (copy / "Cargo.toml").write_text(MANIFEST)
            timed(CARGO_CHECK, copy)
        timed([veq, "check", *options], folder)

        print(f"{'medians':<26}{'veq ms':>8}{'cargo ms':>10}{'ratio':>8}{'worst':>8}{'peak MiB':>10}")
        rerun("unchanged rerun", [veq, "check", *options], folder, arguments.rounds)
        rerun("explain", [veq, "explain", "BitAlloc4K::dealloc"], folder, arguments.rounds)
        with watching([veq, "watch", "--log=verbose", *options], folder) as watch:
            faults(watch, twin, arguments.rounds)
            if arguments.edits:
                many_edits(watch, arguments.edits)


if __name__ == "__main__":
    main()
