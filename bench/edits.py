#!/usr/bin/env python3
"""Times `veq check --base HEAD` against `cargo check`, after one-line edits to published crates. Linux only.

Each line is edited twice. The first edit needs a new harness on both sides, and the second does not.
"""

import argparse
import os
import shutil
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from inventory import fetch, run
from measure import Peak

VERDICTS = ("proved", "bounded", "tested", "different", "undefined", "vacuous", "unknown")

# For each crate: a file, a line's text, and two other texts for it.
EDITS = {
    "indexmap@2.7.0": [
        ("src/map.rs", "self.len() == 0", "self.len() < 1", "self.len() <= 1"),
        ("src/set.rs", "self.map.capacity()", "self.map.capacity() + 0", "self.map.capacity() + 1"),
        ("src/util.rs", "t.2", "{ let last = t.2; last }", "{ let (.., last) = t; last }"),
    ],
    "itertools@0.13.0": [
        ("src/repeatn.rs", "if self.n > 1 {", "if self.n >= 2 {", "if self.n > 2 {"),
        ("src/size_hint.rs", "a.0.saturating_add(b.0)", "b.0.saturating_add(a.0)", "a.0.wrapping_add(b.0)"),
        ("src/adaptors/mod.rs", "= self.top.take() {", "= self.top.take().or(None) {", "= None.or(self.top.take()) {"),
    ],
    "serde_json@1.0.125": [
        ("src/number.rs", "v <= i64::MAX as u64,", "v < i64::MAX as u64,", "v < 1 << 63,"),
        ("src/value/mod.rs", "self.as_null().is_some()", "self.as_null().is_none()", "self.as_null() != None"),
        ("src/map.rs", "self.map.is_empty()", "self.map.len() <= 1", "self.map.len() < 1"),
    ],
}


@dataclass
class Timed:
    """The times are ratios to that of `cargo check`."""

    changes: float
    verdict: float
    peak_mib: float


def cargo_check(folder: Path) -> float:
    start = time.perf_counter()
    run(folder, "cargo", "check", "--quiet")
    return time.perf_counter() - start


def first_verdict(command: list[str], folder: Path) -> Timed:
    """Stops veq at its first verdict."""
    cargo = cargo_check(folder)
    seen: dict[str, float] = {}
    start = time.perf_counter()
    with subprocess.Popen(command, cwd=folder, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as veq:
        peak = Peak(veq.pid)
        assert veq.stdout
        for words in filter(None, map(str.split, veq.stdout)):
            if words[0] in VERDICTS and "verdict" not in seen:
                veq.send_signal(signal.SIGINT)
            seen.setdefault("verdict" if words[0] in VERDICTS else words[0], time.perf_counter() - start)
    if "Found" not in seen or "verdict" not in seen:
        sys.exit(f"veq gave no verdict in {folder.name}: {list(seen)}")
    return Timed(seen["Found"] / cargo, seen["verdict"] / cargo, peak.stop())


def repository(crate: str, scratch: Path) -> Path:
    folder = Path(shutil.copytree(fetch(f"crate:{crate}", scratch), scratch / "crate"))
    cargo_check(folder)
    run(folder, "git", "init", "--quiet")
    run(folder, "git", "add", "--force", ".", ":!target")
    run(folder, "git", "-c", "user.name=bench", "-c", "user.email=bench@example.invalid", "commit", "-qm", "start")
    return folder


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("veq", type=Path)
    parser.add_argument("options", nargs=argparse.REMAINDER, help="passed on to veq")
    arguments = parser.parse_args()
    command = [str(arguments.veq.resolve()), "check", "--base=HEAD", *arguments.options]
    os.environ.pop("CARGO_TARGET_DIR", None)
    os.environ["NO_COLOR"] = "1"
    print("Medians, as times `cargo check`.\n")
    print(f"| Crate | List of changes | First verdict | After a second edit there | MiB |\n{'|---' * 5}|")
    for crate, edits in EDITS.items():
        with tempfile.TemporaryDirectory() as scratch:
            folder = repository(crate, Path(scratch))
            run(folder, *command)
            rounds: list[list[Timed]] = [[], []]
            for name, before, *afters in edits:
                text = (folder / name).read_text()
                assert before in text, f"{crate}: {before}"
                for results, after in zip(rounds, afters, strict=True):
                    (folder / name).write_text(text.replace(before, after, 1))
                    results.append(first_verdict(command, folder))
                (folder / name).write_text(text)
                cargo_check(folder)
        both = rounds[0] + rounds[1]
        ratios = [[it.changes for it in both], *([it.verdict for it in results] for results in rounds)]
        cells = " | ".join(f"{statistics.median(values):.1f}" for values in ratios)
        print(f"| {crate.replace('@', ' ')} | {cells} | {max(it.peak_mib for it in both):.0f} |", flush=True)


if __name__ == "__main__":
    main()
