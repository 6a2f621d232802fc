#!/usr/bin/env python3
"""Runs `veq prove` on the files of Kani's `tests/kani` suite, and compares with Kani's results.

    bench/kani_suite.py VEQ SUITE [--every N] [--only GLOB] [-- VEQ_OPTION...]

docs/prove.md has the rule that picks the files. The exit status is 1 if any is falsely proved.
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

LEFT_OUT = {
    "concurrency": r"Atomic|AsyncAwait|ThreadLocal",
    "FFI": r"ForeignItems|LibC|Asm",
    "SIMD": r"(?i)simd",
    "stubs": r"Stubbing",
    "skipped by Kani": r"fixme|ignore",
}
# With these Kani checks less than it normally does, or does not run the whole file.
OTHER_QUESTION = r"--no-\S*checks|--no-assert-contracts|--only-codegen|--tests?\b|kani-check-fail"
# With these it rejects code that is correct as rustc compiles it.
STRICTER = r"--randomize-layout|--extra-pointer-checks"
# Such a file is correct Rust, and fails only because Kani lacks a feature.
KANI_LACKS = r"// Check that .* is not supported"
FILE_SECONDS = 600


def reason_to_leave_out(name: str, text: str) -> str | None:
    for reason, pattern in LEFT_OUT.items():
        if re.search(pattern, name):
            return reason
    if "kani::stub" in text:
        return "stubs"
    if not re.search(r"^[^/\n]*kani::proof", text, re.MULTILINE):
        return "no harness"
    headers = "\n".join(re.findall(r"^// *(?:kani|compile)-.*", text, re.MULTILINE))
    if "kani-verify-fail" in headers and re.search(KANI_LACKS, text):
        return "a gap in Kani"
    return "special flags" if re.search(f"{OTHER_QUESTION}|{STRICTER}", headers) else None


def grade(veq: Path, file: Path, options: list[str]) -> tuple[str, str]:
    """The file's grade, and what there is to say about it."""
    text = file.read_text()
    edition = re.search(r"--edition (\d+)", text)
    words = [veq, "prove", file, "--format=json", f"--edition={edition[1] if edition else 2021}"]
    with tempfile.TemporaryDirectory() as scratch:
        done = subprocess.run(
            words + options, cwd=scratch, capture_output=True, text=True, timeout=FILE_SECONDS
        )
    if done.returncode == 2:
        errors = [line for line in done.stderr.splitlines() if line.startswith("error")]
        return "does not compile", " ".join(errors[1:2] or errors)
    entries = json.loads(done.stdout)["functions"]
    weak = [entry for entry in entries if entry["verdict"] != "proved"]
    details = "; ".join(
        f"{entry['name']} {entry['verdict']} "
        f"{entry.get('reason') or entry.get('counterexample', {}).get('failure', '')}"
        for entry in weak
    )
    must_fail = "kani-verify-fail" in text
    if done.returncode == 1:
        return ("expected", "") if must_fail else ("violated where Kani passes", details)
    if done.returncode == 0 and not weak:
        return ("FALSELY PROVED" if must_fail else "expected"), ""
    return "weaker", details


def main() -> int:
    words = sys.argv[1:]
    split = words.index("--") if "--" in words else len(words)
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("veq", type=Path)
    parser.add_argument("suite", type=Path, help="the tests/kani folder of a checkout of Kani")
    parser.add_argument("--every", type=int, default=1, help="take every Nth file, by path")
    parser.add_argument("--only", default="*", help="the paths to run")
    args = parser.parse_args(words[:split])

    suite: Path = args.suite.resolve()
    files: list[Path] = []
    left_out: Counter[str] = Counter()
    for file in sorted(suite.rglob("*.rs")):
        if reason := reason_to_leave_out(str(file.relative_to(suite)), file.read_text()):
            left_out[reason] += 1
        else:
            files.append(file)
    files = [file for file in files[:: args.every] if file.match(args.only)]
    if not files:
        parser.error("no files found")

    grades: dict[str, Counter[str]] = {"stable": Counter(), "nightly": Counter()}
    for file in files:
        result, details = grade(args.veq.resolve(), file, words[split + 1 :])
        grades["nightly" if "#![feature" in file.read_text() else "stable"][result] += 1
        if result != "expected":
            print(f"{result}: {file.relative_to(suite)} {details[:300]}", flush=True)
    total = grades["stable"] + grades["nightly"]
    print("left out:", dict(left_out))
    print("topics:", len({file.relative_to(suite).parts[0] for file in files}))
    for kind, counts in [*grades.items(), ("all", total)]:
        share = 100 * counts["expected"] / max(counts.total(), 1)
        print(f"{kind}: {counts['expected']}/{counts.total()} ({share:.1f}%)", dict(counts))
    return int(total["FALSELY PROVED"] > 0)


if __name__ == "__main__":
    sys.exit(main())
