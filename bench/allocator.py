#!/usr/bin/env python3
"""Proves the allocator from an empty store, and again after edits that keep a leaf method equivalent."""

import argparse
import json
import shutil
import tempfile
from collections import Counter
from pathlib import Path

from measure import ALLOCATOR, Measured, measure

EDITS = {
    "dealloc": ("self.set(key, true);", "self.bits |= 1 << (key % 16);"),
    "insert": ("self.fill(range.start, range.end, true);", "self.fill(range.start % 32, range.end, true);"),
    "alloc": ("let frame = self.next(0)?;", "let frame = self.next(0)? % 16;"),
    "next": ("while frame < 16 {", "while frame <= 15 {"),
    "test": ("let bit = (key % 16) as u16;", "let bit = (key & 15) as u16;"),
    "any": ("self.bits != 0", "self.bits > 0"),
}


def check(veq: Path, folder: Path, rewrite: str, name: str, cold: Measured | None = None) -> Measured:
    run = measure([str(veq), "original.rs", rewrite, "-p", "verified_proof.rs", "--format=json"], folder)
    report = json.loads(run.stdout)
    counts = [dict(Counter(entry["verdict"] for entry in report[kind])) for kind in ("functions", "sequences")]
    share = run.seconds / (cold or run).seconds
    print(f"{name:<20}{run.seconds:7.1f} s{share:6.2f} of cold{run.peak_mib:6.0f} MiB  {counts}", flush=True)
    return run


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("veq", type=Path)
    veq = parser.parse_args().veq.resolve()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(shutil.copytree(ALLOCATOR, Path(scratch) / "src"))
        file = folder / "verified_impl.rs"
        cold, text = check(veq, folder, file.name, file.name), file.read_text()
        for method, (before, after) in EDITS.items():
            # The leaf's methods come first in the file.
            file.write_text(text.replace(before, after, 1))
            check(veq, folder, file.name, f"edit of {method}", cold)
        shutil.rmtree(folder / ".veq")
        check(veq, folder, "optimized.rs", "optimized.rs")


if __name__ == "__main__":
    main()
