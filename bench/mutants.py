#!/usr/bin/env python3
"""Mutates the allocator's rewrite mechanically, and holds the prover against testing on each mutant."""

import argparse
import json
import random
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from measure import ALLOCATOR

SIZES = ("BitAlloc16", "BitAlloc256", "BitAlloc4K", "BitAlloc64K", "BitAlloc1M")
SWAPS = {
    " < ": (" <= ", " != "),
    " <= ": (" < ",),
    " == ": (" != ", " >= ", " <= "),
    " != ": (" == ", " > "),
    " + ": (" - ", " | "),
    " - ": (" + ",),
    " * ": (" + ",),
    " / ": (" % ",),
    " % ": (" / ",),
    " & ": (" | ",),
    " | ": (" ^ ",),
    " << ": (" >> ",),
    " >> ": (" << ",),
    "true": ("false",),
    "false": ("true",),
}
# The code after this line only builds and observes trees.
END = "// The rest builds"
QUICK = 'components = ["pbt"]\ntimeout_secs = 2\n[pbt]\ntest_cases = 300\n'
PROVER = 'components = ["bmc"]\ntimeout_secs = 60\n'
LONG = 'components = ["pbt", "difffuzz"]\ntimeout_secs = {seconds}\n[pbt]\ntest_cases = 20000\n'


def mutations(line: str) -> list[str]:
    """Each line with one operator swapped or one number moved by one, and none if it is an assignment."""
    lines = []
    for old, news in SWAPS.items():
        for found in re.finditer(re.escape(old), line):
            lines += [line[: found.start()] + new + line[found.end() :] for new in news]
    for found in re.finditer(r"(?<![\w;] )(?<![\w])\d+(?=u16|\b)", line):
        lines += [f"{line[: found.start()]}{int(found[0]) + step}{line[found.end() :]}" for step in (1, -1)]
    if re.fullmatch(r"\s*(self\.|child\.|from |base |offset =).*;", line):
        lines.append("")
    return lines


class Folder:
    def __init__(self, veq: Path, path: Path) -> None:
        self.veq, self.path = veq, path
        for name in ("original.rs", "verified_proof.rs"):
            shutil.copy(ALLOCATOR / name, path)

    def compiles(self, text: str) -> bool:
        (self.path / "mutant.rs").write_text(text)
        rustc = ["rustc", "--edition=2024", "--crate-type=lib", "--emit=metadata", "--cap-lints=allow"]
        return subprocess.run([*rustc, "mutant.rs"], cwd=self.path, capture_output=True).returncode == 0

    def check(self, workflow: str, only: list[str]) -> dict[str, str]:
        """Each kind of run has a store of its own, so that none learns of another's counterexamples."""
        folder = self.path / re.sub(r"\W", "", workflow.splitlines()[0])
        folder.mkdir(exist_ok=True)
        (folder / "workflow.toml").write_text(workflow)
        command = [str(self.veq), "check", "../original.rs", "../mutant.rs", "-p", "../verified_proof.rs"]
        command += ["--format=json", *(f"--only={name}" for name in only)]
        report = json.loads(subprocess.run(command, cwd=folder, capture_output=True).stdout)
        return {entry["name"]: entry["verdict"] for entry in report["functions"] + report["sequences"]}


def refuted(verdicts: dict[str, str]) -> list[str]:
    """For each method, and for sequences, the smallest size that differs."""
    smallest: dict[str, str] = {}
    for size in reversed(SIZES):
        for name, verdict in verdicts.items():
            if verdict == "different" and name.split("::")[0] == size:
                smallest[name.removeprefix(size)] = name
    return list(smallest.values())


def judge(folder: Folder, seconds: int) -> str:
    names = refuted(folder.check(QUICK, [f"{size}*" for size in SIZES[:2]])) or refuted(folder.check(QUICK, []))
    if names:
        verdicts = [verdict for name, verdict in folder.check(PROVER, names).items() if name in names]
        if "proved" in verdicts:
            return "FALSELY PROVED"
        return "different by testing" + (" and by bmc" if "different" in verdicts else "")
    proofs = folder.check(PROVER, [])
    names = [name for name, verdict in folder.check(LONG.format(seconds=seconds), []).items() if verdict == "different"]
    if any(proofs[name] == "proved" for name in names):
        return "FALSELY PROVED"
    if names or "different" in proofs.values():
        return "different by the long run or by bmc"
    return "proved, and survives" if set(proofs.values()) == {"proved"} else "OPEN"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("veq", type=Path)
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--seconds", type=int, default=5, help="for each pair in the long test run")
    options = parser.parse_args()
    lines = (ALLOCATOR / "verified_impl.rs").read_text().splitlines()
    code = lines[: next(number for number, line in enumerate(lines) if line.startswith(END))]
    edits = [(at, new) for at, line in enumerate(code) if not line.lstrip().startswith("//") for new in mutations(line)]
    random.Random(options.seed).shuffle(edits)
    results: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Folder(options.veq.resolve(), Path(scratch))
        for at, new in edits:
            if results.total() < options.count and folder.compiles("\n".join([*lines[:at], new, *lines[at + 1 :]])):
                result = judge(folder, options.seconds)
                results[result] += 1
                print(f"{at + 1:4} {new.strip() or '(deleted)':<70} {result}", flush=True)
    print(dict(results))
    sys.exit(results["FALSELY PROVED"] + results["OPEN"] > 0)


if __name__ == "__main__":
    main()
