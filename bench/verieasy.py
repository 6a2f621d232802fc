#!/usr/bin/env python3
"""Times veq beside Veri-easy, each from an empty store, on an allocator and on the small cases."""

import argparse
import json
import statistics
import tempfile
from collections import Counter
from pathlib import Path

from measure import ALLOCATOR, REPOSITORY, Measured, measure

TESTING = 'components = ["identical", "pbt"]\n\n[pbt]\ntest_cases = 2000\n'
TIMED_OUT = 124
CORPUS_GROUPS = ("bits", "iter", "loops", "needle", "panic", "seq", "spec", "state", "trap", "types")


def run(program: Path, arguments: list[str], workflow: str, variables: dict[str, str]) -> Measured:
    with tempfile.TemporaryDirectory() as scratch:
        (Path(scratch) / "workflow.toml").write_text(workflow)
        return measure([str(program), *arguments], Path(scratch), variables)


def files(old: Path, new: Path, specification: Path) -> list[str]:
    return [str(old), str(new), *(["-p", str(specification)] if specification.exists() else [])]


def row(name: str, run: Measured, peer: Measured, note: str) -> None:
    print(
        f"{name:<28}{run.seconds:8.1f}{run.cpu_seconds:8.1f}{run.peak_mib:8.0f}"
        f"{peer.seconds / run.seconds:8.1f}  {note}",
        flush=True,
    )


def verdicts(run: Measured) -> str:
    functions = json.loads(run.stdout)["functions"]
    counts = Counter(function["verdict"] for function in functions)
    methods = [f for f in functions if f["verdict"] == "tested" and "::" in f["name"]]
    fewest = min((function["cases"]["compared"] for function in methods), default=None)
    return f"{dict(counts)}, fewest cases of a tested method: {fewest}"


def allocator(veq: Path, verieasy: Path, folder: Path, patience: float, variables: dict[str, str]) -> None:
    arguments = files(*(folder / f"{name}.rs" for name in ("original", "verified_impl", "verified_proof")))
    print(f"{'':<28}{'seconds':>8}{'CPU':>8}{'MiB':>8}{'ratio':>8}")
    workflows = {"veq, identical + pbt": TESTING, "veq, default components": ""}
    ours = {name: run(veq, [*arguments, "--format=json"], workflow, {}) for name, workflow in workflows.items()}
    limit = patience * max(done.seconds for done in ours.values())
    peer = run(Path("timeout"), [f"{limit:.0f}", str(verieasy), *arguments], TESTING, variables)
    row("Veri-easy, identical + pbt", peer, peer, "stopped" if peer.code == TIMED_OUT else "finished")
    for name, done in ours.items():
        row(name, done, peer, verdicts(done))


def corpus(veq: Path, verieasy: Path, variables: dict[str, str]) -> None:
    cases = sorted(path.parent for path in (REPOSITORY / "tests" / "cases").glob("*/case.toml"))
    ours: list[Measured] = []
    theirs: list[Measured] = []
    for case in (case for case in cases if case.name.startswith(CORPUS_GROUPS)):
        arguments = files(case / "old.rs", case / "new.rs", case / "spec.rs")
        # Some cases never end under Veri-easy, which costs it nothing at the median.
        theirs.append(run(Path("timeout"), ["10", str(verieasy), *arguments], TESTING, variables))
        ours.append(run(veq, arguments, "", {}))
    medians = [statistics.median(run.seconds for run in runs) for runs in (ours, theirs)]
    print(
        f"median of {len(ours)} cases: veq with default components {medians[0]:.2f} s, "
        f"Veri-easy {medians[1]:.2f} s, ratio {medians[1] / medians[0]:.1f}; "
        f"veq's peak memory {max(run.peak_mib for run in ours):.0f} MiB"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("veq", type=Path)
    parser.add_argument("verieasy", type=Path)
    parser.add_argument("--allocator", type=Path, default=ALLOCATOR, help="a folder with the three files")
    parser.add_argument("--only", choices=["allocator", "corpus"])
    parser.add_argument("--patience", type=float, default=30, help="stop Veri-easy at this ratio")
    options = parser.parse_args()
    veq, verieasy = options.veq.resolve(), options.verieasy.resolve()
    with tempfile.TemporaryDirectory() as target:
        # One small run each leaves Veri-easy's build folder, and veq's toolchain builds, warm.
        variables = {"CARGO_TARGET_DIR": target}
        case = REPOSITORY / "tests" / "cases" / "spec-midpoint"
        warm_up = files(case / "old.rs", case / "new.rs", case / "spec.rs")
        run(verieasy, warm_up[:2], TESTING, variables)
        run(veq, warm_up, "", {})
        if options.only != "corpus":
            allocator(veq, verieasy, options.allocator.resolve(), options.patience, variables)
        if options.only != "allocator":
            corpus(veq, verieasy, variables)


if __name__ == "__main__":
    main()
