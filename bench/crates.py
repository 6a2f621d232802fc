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
    "semver": ("1.0.25", "1.0.26"),
    "base64": ("0.22.0", "0.22.1"),
    "url": ("2.5.3", "2.5.4"),
    "serde_json": ("1.0.139", "1.0.140"),
    "hex": ("0.4.2", "0.4.3"),
    "heck": ("0.4.1", "0.5.0"),
    "strsim": ("0.11.0", "0.11.1"),
    "humantime": ("2.1.0", "2.2.0"),
    "percent-encoding": ("2.3.0", "2.3.1"),
    "fixedbitset": ("0.5.6", "0.5.7"),
}
COLUMNS = ("proved", "bounded", "tested", "different", "unknown")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("veq", type=Path)
    parser.add_argument("crates", nargs="*", default=list(RELEASES))
    parser.add_argument("--reports", type=Path, help="a folder to keep each JSON report in")
    options = parser.parse_args()
    total: Counter[str] = Counter()
    reasons: Counter[str] = Counter()
    print(f"| Crate | Public functions | {' | '.join(COLUMNS)} | Seconds | MiB |\n{'|---' * 9}|")
    for name in options.crates:
        sides = [f"crate:{name}@{version}" for version in RELEASES[name]]
        with tempfile.TemporaryDirectory() as scratch:
            run = measure([str(options.veq.resolve()), *sides, "--format=json"], Path(scratch))
        if not run.stdout:
            print(f"| {name} | exit code {run.code}: {run.stderr[-1500:]} |", flush=True)
            continue
        if options.reports:
            (options.reports / f"{name}.json").write_text(run.stdout)
        public = [function for function in json.loads(run.stdout)["functions"] if function["public"]]
        counts = Counter(function["verdict"].replace("undefined", "different") for function in public)
        total += counts
        reasons.update(re.sub("`[^`]*`", "_", f["reason"])[:90] for f in public if f["verdict"] == "unknown")
        cells = [len(public), *(counts[column] for column in COLUMNS), f"{run.seconds:.0f}", f"{run.peak_mib:.0f}"]
        print(f"| {name} {' → '.join(RELEASES[name])} | {' | '.join(map(str, cells))} |", flush=True)
    print(f"\n{total.total() - total['unknown']} of {total.total()} have a verdict other than unknown")
    for reason, count in reasons.most_common(10):
        print(f"{count:5} {reason}")


if __name__ == "__main__":
    main()
