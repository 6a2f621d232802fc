#!/usr/bin/env python3
"""Compares veq's solving time with Alive2's, on the cases and allocator pairs that both prove."""

import argparse
import json
import re
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from measure import ALLOCATOR, REPOSITORY


@dataclass
class Pair:
    name: str
    alive2: float
    """Seconds in alive-tv: both directions, and the search for an input that meets the precondition."""
    bmc: float | None
    """Seconds in the prover, symbolic execution included. None if it gave no proof."""
    sat: float
    """The part of that which was spent in the solver."""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("veq", type=Path)
    parser.add_argument("alive_tv", type=Path)
    parser.add_argument("--timeout", default="15", help="seconds for each function and tool")
    parser.add_argument("--only", default="", help="a pattern for the names of the cases, or `allocator`")
    options = parser.parse_args()
    cases = sorted(case for case in (REPOSITORY / "tests" / "cases").iterdir() if case.is_dir())
    subjects = {case.name: [case / "old.rs", case / "new.rs", case / "spec.rs"] for case in cases}
    subjects["allocator"] = [ALLOCATOR / name for name in ("original.rs", "verified_impl.rs", "verified_proof.rs")]

    pairs: list[Pair] = []
    print("| Pair | alive-tv | bmc | of which solver |\n|---|---|---|---|")
    for name, files in subjects.items():
        if re.search(options.only, name):
            for pair in compare(name, files, options.veq.resolve(), options.alive_tv.resolve(), options.timeout):
                ours = "no proof" if pair.bmc is None else f"{pair.bmc:.3f}"
                print(f"| {pair.name} | {pair.alive2:.3f} | {ours} | {pair.sat:.3f} |", flush=True)
                pairs.append(pair)
    both = [pair for pair in pairs if pair.bmc is not None]
    theirs, whole = sum(pair.alive2 for pair in both), sum(pair.bmc or 0 for pair in both)
    sat = sum(pair.sat for pair in both)
    print(f"\nAlive2 proves {len(pairs)} pairs, and bmc {len(both)} of those. Seconds in total:")
    if both:
        print(f"alive-tv {theirs:.2f}, bmc {whole:.2f} (ratio {whole / theirs:.2f}), its solver {sat:.2f} ({sat / theirs:.2f})")


def compare(name: str, files: list[Path], veq: Path, alive_tv: Path, timeout: str) -> list[Pair]:
    """The pairs that Alive2 proves. Those with identical code need no prover, and are left out."""
    old, new, specification = files
    with tempfile.TemporaryDirectory() as scratch:

        def run(*arguments: str | Path) -> Any:
            done = subprocess.run([veq, *arguments, "--format=json"], cwd=scratch, capture_output=True, text=True)
            return json.loads(done.stdout or '{"functions": []}')

        def proofs(component: str, only: list[str]) -> dict[str, Any]:
            given: list[str | Path] = ["-p", specification] if specification.exists() else []
            given += [f"--only={function}" for function in only]
            report = run(old, new, *given, f"--components=identical,{component}", "--timeout", timeout, "-j1")
            proved = [f["name"] for f in report["functions"] if (f["verdict"], f.get("component")) == ("proved", component)]
            return {function: run("explain", function)["evidence"][-1] for function in proved}

        own = old.with_name("workflow.toml")
        keys = own.read_text() if own.exists() else ""
        Path(scratch, "workflow.toml").write_text(f"{keys}\n[alive2]\nalive2_path = {json.dumps(str(alive_tv))}\n")
        theirs = proofs("alive2", [])
        ours = proofs("bmc", list(theirs)) if theirs else {}
    return [
        Pair(
            f"{name} {function}",
            seconds(evidence["facts"]["solving"]),
            ours[function]["seconds"] if function in ours else None,
            seconds(ours[function]["facts"]["solver"]) if function in ours else 0,
        )
        for function, evidence in theirs.items()
    ]


def seconds(fact: str) -> float:
    return float(fact.split()[-2])


if __name__ == "__main__":
    main()
