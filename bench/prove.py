#!/usr/bin/env python3
"""Measures `veq prove`.

    bench/prove.py VEQ latency      a small harness file from an empty store, against `rustc -O`
    bench/prove.py VEQ allocator    the verdict of each of the allocator's postconditions
    bench/prove.py VEQ faults       one seeded fault in each of its methods
    bench/prove.py VEQ exports      the Kani projects exported from tests/cases, against `veq check`

The exit status is 1 if a fault is missed, or if the two commands contradict each other.
"""

import argparse
import json
import re
import statistics
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

from measure import ALLOCATOR, REPOSITORY, Measured, measure

RUNS = 9
SIZES = ["BitAlloc16", "BitAlloc256", "BitAlloc4K", "BitAlloc64K", "BitAlloc1M"]
# For each verdict of `veq check`, those of `veq prove` that say the same.
AGREEING = {
    "proved": ["proved"],
    "bounded": ["proved", "bounded"],
    "tested": ["proved", "bounded", "tested"],
    "different": ["violated"],
    "undefined": ["violated"],
    "vacuous": ["vacuous"],
    "unknown": ["unknown"],
}
HARNESS = r"/// The sides agree on (.*?`.*`)\..*\n(?:#.*\n)+fn (\w+)"
PROGRAM = """
fn main() {
    let generation = std::env::args().count() as u64;
    let request = Request { generation: 1, action: Action::Read };
    assert!(admits(Approval { generation, action: Action::Read }, request));
}
"""
# The method, and then the text to replace and its replacement. Each leaves the file compiling.
FAULTS = [
    ("BitAlloc16::cap", "(cap: usize) {\n        16\n", "(cap: usize) {\n        15\n"),
    ("BitAlloc16::empty", "BitAlloc16 { bits: 0 }", "BitAlloc16 { bits: 0x8000 }"),
    ("BitAlloc16::any", "self.bits != 0\n", "self.bits << 1 != 0\n"),
    ("BitAlloc16::test", "as u16;\n        get_bit!", "as u16 % 15;\n        get_bit!"),
    ("BitAlloc16::next", "while frame < 16", "while frame < 15"),
    ("BitAlloc16::alloc", "let frame = self.next(0)?;", "let frame = self.next(1)?;"),
    ("BitAlloc16::alloc_contiguous", "self.fill(base, base + size,", "self.fill(base, base + 1,"),
    ("BitAlloc16::dealloc", "self.set(key, true);", "self.set(key, key != 11);"),
    ("BitAlloc16::insert", "range.end, true);", "range.end, range.start != 13);"),
    ("BitAlloc16::remove", "range.end, false);", "range.end, range.end == 7);"),
    ("BitAlloc16::fill", "let high = end as u16;", "let high = end as u16 | (end == 14) as u16;"),
    ("BitAlloc16::set", "let mask = 1u16 << bit;", "let mask = 3u16 << bit;"),
    ("BitAlloc256::cap", "16 * T::cap()\n", "15 * T::cap()\n"),
    ("BitAlloc256::empty", "summary: BitAlloc16::empty(),", "summary: BitAlloc16 { bits: 1 },"),
    ("BitAlloc256::any", "self.summary.any()", "self.summary.bits << 1 != 0"),
    ("BitAlloc256::test", "test(key % width)", "test(key % (width - 1))"),
    ("BitAlloc256::next", "            from = 0;\n", ""),
    ("BitAlloc256::alloc", "set(index, child.any());\n        proof", "set(index, true);\n proof"),
    ("BitAlloc256::alloc_contiguous", "self.remove(base..base + size);", "self.remove(0..base + size);"),
    ("BitAlloc256::dealloc", "self.summary.set(index, true);", ""),
    ("BitAlloc256::insert", "range.end, true);", "range.end, range.start != 213);"),
    ("BitAlloc256::remove", "range.end, false);", "range.end, range.end == 97);"),
    ("BitAlloc256::fill", "child.any());\n            index += 1;", "free);\n index += 1;"),
]


def prove(veq: Path, folder: Path, options: list[str]) -> tuple[Measured, dict[str, Any]]:
    done = measure([str(veq), "prove", "lib.rs", "--format=json", *options], folder)
    if done.code == 2:
        sys.exit(done.stderr)
    return done, {entry["name"]: entry for entry in json.loads(done.stdout)["functions"]}


def latency(veq: Path, folder: Path) -> int:
    text = (REPOSITORY / "examples" / "approvals" / "approvals.rs").read_text()
    (folder / "lib.rs").write_text(text + PROGRAM)
    times: dict[str, list[Measured]] = {"veq prove": [], "rustc -O": []}
    # The first run builds what is kept for each toolchain.
    for run in range(RUNS + 1):
        done, _ = prove(veq, folder, [f"--cache-dir=store{run}", "--require=proved"])
        assert done.code == 0, done.stdout
        times["veq prove"].append(done)
        times["rustc -O"].append(measure(["rustc", "-O", "--edition=2024", "lib.rs"], folder))
    for name, runs in times.items():
        wall = statistics.median(run.seconds for run in runs[1:])
        cpu = statistics.median(run.cpu_seconds for run in runs[1:])
        peak = statistics.median(run.peak_mib for run in runs[1:])
        print(f"{name}: {wall:.3f} s, {cpu:.3f} s of CPU, {peak:.0f} MiB (medians of {RUNS})")
    return 0


def allocator(veq: Path, folder: Path) -> int:
    (folder / "lib.rs").write_text((ALLOCATOR / "verified_proof.rs").read_text())
    done, entries = prove(veq, folder, ["--timeout=30"])
    for size in SIZES:
        by_verdict: dict[str, list[str]] = {}
        for name, entry in entries.items():
            if name.startswith(f"{size}::"):
                by_verdict.setdefault(entry["verdict"], []).append(name.split("::")[1])
        print(size, by_verdict)
    print(f"exit code {done.code}, {done.cpu_seconds:.0f} s of CPU")
    return 0


def faults(veq: Path, folder: Path) -> int:
    text, missed = (ALLOCATOR / "verified_proof.rs").read_text(), 0
    for name, find, replacement in FAULTS:
        # Where the leaf and the cascade have the same text, the leaf's comes first.
        split = text.partition if name.startswith(f"{SIZES[0]}::") else text.rpartition
        before, found, after = split(find)
        assert found, find
        (folder / "lib.rs").write_text(before + replacement + after)
        entry = prove(veq, folder, [f"--only={name}", "--timeout=60"])[1][name]
        missed += entry["verdict"] != "violated"
        failure = entry.get("counterexample", {}).get("failure", "")
        print(f"{name}: {entry['verdict']} ({entry.get('component')}) {failure[:80]}", flush=True)
    print(f"{len(FAULTS) - missed}/{len(FAULTS)} violated")
    return int(missed > 0)


def exports(veq: Path, folder: Path) -> int:
    def verdicts(words: list[str]) -> dict[str, str]:
        options = ["--format=json", "--jobs=1", "--components=pbt,bmc"]
        done = measure([str(veq), *words, *options], folder)
        if done.code == 2:
            sys.exit(done.stderr)
        return {entry["name"]: entry["verdict"] for entry in json.loads(done.stdout)["functions"]}

    counts: Counter[tuple[str, str]] = Counter()
    for case in sorted((REPOSITORY / "tests" / "cases").glob("*/old.rs")):
        files = [str(case), str(case.with_name("new.rs"))]
        files += [f"-p{spec}" for spec in case.parent.glob("spec.rs")]
        checked, project = verdicts(["check", *files]), case.parent.name
        if measure([str(veq), "export", "*", *files, "--as=kani", f"-o{project}"], folder).code:
            print(f"{project}: nothing is exported")
            continue
        proved = verdicts(["prove", project])
        harnesses = re.findall(HARNESS, (folder / project / "src" / "lib.rs").read_text())
        by_subject = {subject: proved[harness] for subject, harness in harnesses}
        for name, verdict in checked.items():
            # Hidden state shows only in the harness of a type's sequences.
            sequences = by_subject.get(f"a sequence of calls to `{name.rpartition('::')[0]}`")
            own = by_subject.get(f"`{name}`")
            other = sequences if verdict == "different" and sequences == "violated" else own
            if other is None:
                continue
            counts[verdict, other] += 1
            if other not in AGREEING[verdict]:
                print(f"{project} {name}: {verdict}, and {other}", flush=True)
    for (verdict, other), count in sorted(counts.items()):
        print(f"check {verdict}, prove {other}: {count}")
    return int(counts["proved", "violated"] + counts["bounded", "violated"] > 0)


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    jobs = {job.__name__: job for job in (latency, allocator, faults, exports)}
    parser.add_argument("veq", type=Path)
    parser.add_argument("job", choices=jobs)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        return jobs[args.job](args.veq.resolve(), Path(folder))


if __name__ == "__main__":
    sys.exit(main())
