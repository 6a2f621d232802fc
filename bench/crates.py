#!/usr/bin/env python3
"""Compares adjacent releases of published crates, with no driver and no configuration."""

import argparse
import json
import re
import tempfile
from collections import Counter
from pathlib import Path

from measure import measure

RELEASES = {
    "semver": ("1.0.16", "1.0.17"),
    "base64": ("0.21.7", "0.22.0"),
    "url": ("2.4.1", "2.5.0"),
    "serde_json": ("1.0.124", "1.0.125"),
    "hex": ("0.4.2", "0.4.3"),
    "heck": ("0.4.1", "0.5.0"),
    "strsim": ("0.10.0", "0.11.0"),
    "humantime": ("2.1.0", "2.2.0"),
    "shlex": ("1.2.0", "1.2.1"),
    "fixedbitset": ("0.5.6", "0.5.7"),
}
COLUMNS = ("identical", "proved", "bounded", "tested", "different", "unknown")


def column(function: dict[str, str]) -> str:
    if function["verdict"] == "proved" and function["component"] == "identical":
        return "identical"
    return function["verdict"].replace("undefined", "different")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("veq", type=Path)
    parser.add_argument("crates", nargs="*", default=list(RELEASES))
    parser.add_argument("--reports", type=Path, help="a folder to keep each JSON report in")
    parser.add_argument("--timeout", default="15", help="veq's budget for a function")
    parser.add_argument("--jobs", default="1")
    options = parser.parse_args()
    limits = [f"--timeout={options.timeout}", f"--jobs={options.jobs}"]
    total: Counter[str] = Counter()
    reasons: Counter[str] = Counter()
    print(f"| Crate | Public functions | {' | '.join(COLUMNS)} | CPU seconds | MiB |\n{'|---' * 10}|")
    for name in options.crates:
        sides = [f"crate:{name}@{version}" for version in RELEASES[name]]
        with tempfile.TemporaryDirectory() as scratch:
            run = measure([str(options.veq.resolve()), *sides, *limits, "--format=json"], Path(scratch))
        if not run.stdout:
            print(f"| {name} | exit code {run.code}: {run.stderr[-1500:]} |", flush=True)
            continue
        if options.reports:
            (options.reports / f"{name}.json").write_text(run.stdout)
        public = [function for function in json.loads(run.stdout)["functions"] if function["public"]]
        counts = Counter(map(column, public))
        total += counts
        reasons.update(re.sub("`[^`]*`", "_", f["reason"])[:90] for f in public if f["verdict"] == "unknown")
        cells = [len(public), *(counts[column] for column in COLUMNS), f"{run.cpu_seconds:.0f}", f"{run.peak_mib:.0f}"]
        print(f"| {name} {' → '.join(RELEASES[name])} | {' | '.join(map(str, cells))} |", flush=True)
    print(f"\n{total.total() - total['unknown']} of {total.total()} have a verdict other than unknown")
    for reason, count in reasons.most_common(10):
        print(f"{count:5} {reason}")


if __name__ == "__main__":
    main()
