#!/usr/bin/env python3
"""Times `veq check --base HEAD` against `cargo build`, after one-line edits to serde_json."""

import argparse
import json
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

CRATE, VERSION = "serde_json", "1.0.125"
VERDICTS = ("proved", "bounded", "tested", "different", "undefined", "vacuous", "unknown")


@dataclass
class Edit:
    file: str
    before: str
    after: str


EDITS = [
    Edit("src/number.rs", "N::PosInt(v) => v <= i64::MAX as u64,", "N::PosInt(v) => v < i64::MAX as u64,"),
    Edit("src/value/mod.rs", "self.as_null().is_some()", "self.as_null().is_none()"),
    Edit("src/map.rs", "self.map.is_empty()", "self.map.len() <= 1"),
    Edit("src/value/mod.rs", "s.starts_with('0') && s.len() != 1", "s.starts_with('0') && s.len() > 1"),
    Edit("src/ser.rs", "self::TT => CharEscape::Tab,", "self::TT => CharEscape::LineFeed,"),
]


def run(folder: Path, *command: str) -> str:
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True).stdout


def download(scratch: Path) -> Path:
    run(scratch, "cargo", "new", "--quiet", "--lib", "user")
    run(scratch / "user", "cargo", "add", "--quiet", f"{CRATE}@={VERSION}")
    packages = json.loads(run(scratch / "user", "cargo", "metadata", "--quiet", "--format-version=1"))["packages"]
    return next(Path(package["manifest_path"]).parent for package in packages if package["name"] == CRATE)


def cargo_build(folder: Path) -> float:
    start = time.perf_counter()
    run(folder, "cargo", "build", "--quiet")
    return time.perf_counter() - start


def check(command: list[str], folder: Path, first_only: bool = False) -> tuple[float, float, str, int]:
    """The seconds to the first verdict and to the end, that verdict, and how many pairs were rerun."""
    start = time.perf_counter()
    with subprocess.Popen(command, cwd=folder, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as veq:
        assert veq.stdout
        lines: list[tuple[float, list[str]]] = []
        for words in filter(None, map(str.split, veq.stdout)):
            lines.append((time.perf_counter() - start, words))
            if first_only and words[0] in VERDICTS:
                veq.send_signal(signal.SIGINT)
                first_only = False
    if veq.returncode == 2:
        sys.exit("\n".join(" ".join(words) for _, words in lines[-30:]))
    seconds, first = next((seconds, words) for seconds, words in lines if words[0] in VERDICTS)
    rerun = {" ".join(words[2:]) for _, words in lines if words[0] == "checker"}
    return seconds, lines[-1][0], " ".join(first[:2]), len(rerun)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first-only", action="store_true", help="stop each run at its first verdict")
    parser.add_argument("veq", type=Path)
    parser.add_argument("options", nargs=argparse.REMAINDER, help="passed on to veq")
    arguments = parser.parse_args()
    command = [str(arguments.veq.resolve()), "check", "--base=HEAD", "--log=verbose", *arguments.options]
    os.environ.pop("CARGO_TARGET_DIR", None)
    os.environ["NO_COLOR"] = "1"
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(shutil.copytree(download(Path(scratch)), Path(scratch, CRATE)))
        cargo_build(folder)
        run(folder, "git", "init", "--quiet")
        run(folder, "git", "add", "--force", "Cargo.toml", "Cargo.lock", "build.rs", "src", "tests")
        run(folder, "git", "-c", "user.name=bench", "-c", "user.email=bench@example.invalid", "commit", "-qm", "start")
        print(f"The first run took {check(command, folder)[1]:.1f} s\n")
        print(f"| First verdict | Seconds | cargo | Ratio | Pairs rerun | Whole run |\n{'|---' * 6}|")
        ratios = []
        for edit in EDITS:
            file = folder / edit.file
            text = file.read_text()
            assert text.count(edit.before) == 1, edit
            file.write_text(text.replace(edit.before, edit.after))
            cargo = cargo_build(folder)
            first, whole, verdict, rerun = check(command, folder, arguments.first_only)
            ratios.append(first / cargo)
            print(f"| {verdict} | {first:.2f} | {cargo:.2f} | {ratios[-1]:.1f} | {rerun} | {whole:.1f} |", flush=True)
            file.write_text(text)
            cargo_build(folder)
        print(f"\nThe median ratio is {statistics.median(ratios):.1f}")


if __name__ == "__main__":
    main()
