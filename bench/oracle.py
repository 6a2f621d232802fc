#!/usr/bin/env python3
"""Holds veq against an oracle that does not use its harness: the tests of published crates.

Each crate is mutated, in bodies by cargo-mutants and in items by the edits below. A mutant that the
crate's own tests kill has changed its behaviour, so veq must not call it proved or unchanged. The exit
code is 1 if it does.
"""

import argparse
import json
import os
import random
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from inventory import DOCS, edits, fetch, run

BUILD_SECONDS = 40
TEST_SECONDS = 4
# How many mutants are tried for each one that the tests must kill.
ATTEMPTS = 3
VARIANT = r"[ \t]+[A-Z]\w*(?:\([^\n]*\))?,\n"
ITEM_EDITS = {
    "constant": (r"\b((?:const|static) [A-Z_0-9]+: [ui]\w+ = )([^;\n]+);", r"\1(\2) ^ 1;"),
    "text constant": (r"""\b((?:const|static) [A-Z_0-9]+: [^=\n]+ = b?")""", r"\1x"),
    "variant order": (rf"(?m)^({DOCS}{VARIANT})(\n?{DOCS}{VARIANT})", r"\2\1"),
    "new `ne`": (r"(?m)^(impl.* PartialEq(?:<.*>)? for .*\{)$", r"\1 fn ne(&self, _: &Self) -> bool { false }"),
    "new `count`": (r"(?m)^(impl.* Iterator for .*\{)$", r"\1 fn count(self) -> usize { 0 }"),
    "new `fold`": (
        r"(?m)^(impl.* Iterator for .*\{)$",
        r"\1 fn fold<B0, F0: FnMut(B0, Self::Item) -> B0>(self, first: B0, _: F0) -> B0 { first }",
    ),
    "lost override": (r"(?m)^( +)(fn (?:size_hint|nth|count|last|clone_from)\b)", r"\1#[cfg(any())] \2"),
    "swapped re-exports": (r"(?m)^(pub use [\w:]+::\{\s*)(\w+), (\w+)\b", r"\1\2 as \3, \3 as \2"),
    "lost Drop": (r"(?m)^(impl.* Drop for )", r"#[cfg(any())] \1"),
    "new Drop": (r"(?m)^(pub struct (\w+)[ (;])", r"impl Drop for \2 { fn drop(&mut self) { panic!() } } \1"),
}
FALSE = ("proved", "unchanged")


@dataclass
class Mutant:
    name: str
    file: Path
    text: str
    is_of_item: bool


@dataclass
class Result:
    crate: str
    mutant: Mutant
    outcome: str
    detail: str


def body_mutants(folder: Path) -> Iterator[Mutant]:
    for listed in json.loads(run(folder, "cargo", "mutants", "--list", "--json", "--no-config")):
        lines = (folder / listed["file"]).read_text().splitlines(keepends=True)
        start, end = listed["span"]["start"], listed["span"]["end"]
        before = "".join(lines[: start["line"] - 1]) + lines[start["line"] - 1][: start["column"] - 1]
        after = lines[end["line"] - 1][end["column"] - 1 :] + "".join(lines[end["line"] :])
        name = f"{listed['file']}:{start['line']}:{start['column']}: {listed['genre']} `{listed['replacement']}`"
        yield Mutant(name, Path(listed["file"]), before + listed["replacement"] + after, False)


def item_mutants(folder: Path) -> Iterator[Mutant]:
    for kind, places in edits(folder, ITEM_EDITS).items():
        for file, found in places:
            before, after = found.string[: found.start()], found.string[found.end() :]
            line = before.count("\n") + 1
            yield Mutant(f"{file}:{line}: {kind}", file, before + found.expand(ITEM_EDITS[kind][1]) + after, True)


def mutants(folder: Path, count: int, seed: int) -> list[Mutant]:
    """Those of items come first, as they are few and are seldom killed."""
    generator = random.Random(seed)
    items, bodies = list(item_mutants(folder)), list(body_mutants(folder))
    generator.shuffle(items)
    generator.shuffle(bodies)
    return items[: count // 2] + bodies[: count * ATTEMPTS]


def cargo_test(folder: Path, options: list[str], seconds: int) -> tuple[int, str] | None:
    """The exit code and the output, unless it took too long. A mutant may loop, even in a constant."""
    command = ["cargo", "test", "--quiet", "--tests", *options]
    variables = os.environ | {"RUSTFLAGS": "--cap-lints=allow", "CARGO_PROFILE_DEV_DEBUG": "0", "RUST_BACKTRACE": "0"}
    # A mutant may allocate without end.
    limited = ["sh", "-c", 'ulimit -v 4000000; exec "$@"', "sh", *command]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True, "errors": "replace"}
    with subprocess.Popen(limited, cwd=folder, env=variables, start_new_session=True, **pipes) as process:
        try:
            output = process.communicate(timeout=seconds)[0]
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            return None
    return process.returncode, output


def test(folder: Path) -> str:
    """One of `unviable`, `missed`, `timeout`, `text` and `killed`."""
    built = cargo_test(folder, ["--no-run"], BUILD_SECONDS)
    if built is None or built[0]:
        return "unviable"
    ran = cargo_test(folder, [], TEST_SECONDS)
    if ran is None:
        return "timeout"
    code, output = ran
    if code == 0:
        return "missed"
    failures = len(re.findall(r"(?m)^---- .* stdout ----$", output))
    return "text" if 0 < failures == output.count("panic did not contain expected string") else "killed"


def check(veq: Path, scratch: Path, options: list[str]) -> tuple[str, str]:
    """What veq makes of a mutant, and why if it passes."""
    command = [str(veq), "check", "old", "new", "--strict", "--format=json", *options]
    ran = subprocess.run(command, cwd=scratch, capture_output=True, text=True, check=False)
    if ran.returncode not in (0, 1, 3):
        return "error", ran.stderr.strip().splitlines()[-1]
    report = json.loads(ran.stdout)
    entries = report["functions"] + report["sequences"]
    edited = [entry for entry in entries if entry.get("edited")]
    if edited and all(entry["verdict"] == "proved" for entry in edited) and ran.returncode != 1:
        return "proved", edited[0]["name"]
    if ran.returncode != 0:
        return "different" if ran.returncode == 1 else "inconclusive", ""
    weak = [entry for entry in entries if entry["verdict"] != "proved"]
    if not weak:
        return "proved" if any(entry.get("because_of") for entry in entries) else "unchanged", ""
    entry = next((entry for entry in weak if entry.get("edited")), weak[0])
    if entry.get("covered_by"):
        return "excused", f"{entry['name']} is private and {entry['verdict']}"
    notes = ", ".join(f"{label} {text}" for label, text in entry.get("notes", {}).items())
    return entry["verdict"], f"{entry['name']}: {notes}"


def results(crate: str, arguments: argparse.Namespace) -> list[Result]:
    found: list[Result] = []
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        source = fetch(crate, scratch)
        for side in ("old", "new", "tested"):
            shutil.copytree(source, scratch / side, ignore=shutil.ignore_patterns("target", ".git", ".veq"))
        if test(scratch / "tested") != "missed":
            print(f"{crate}: left out, as its tests do not pass", flush=True)
            return found
        options = [f"--timeout={arguments.timeout}", f"--deadline={arguments.deadline}"]
        for mutant in mutants(scratch / "tested", arguments.killed, arguments.seed):
            for side in ("new", "tested"):
                (scratch / side / mutant.file).write_text(mutant.text)
            if test(scratch / "tested") == "killed":
                found.append(Result(crate, mutant, *check(arguments.veq.resolve(), scratch, options)))
                if found[-1].outcome != "different":
                    print(f"{found[-1].outcome}: {crate} {mutant.name} {found[-1].detail}", flush=True)
            for side in ("new", "tested"):
                shutil.copy(scratch / "old" / mutant.file, scratch / side / mutant.file)
            if len(found) == arguments.killed:
                break
    print(f"{crate}: {dict(Counter(result.outcome for result in found))}", flush=True)
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--killed", type=int, default=50, help="mutants for each crate")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--timeout", default="3", help="veq's, for each function")
    parser.add_argument("--deadline", default="60", help="veq's, for each mutant")
    parser.add_argument("--jobs", type=int, default=2, help="crates at once")
    parser.add_argument("veq", type=Path)
    parser.add_argument("crates", nargs="+", help="a folder with no path dependency, or crate:NAME@VERSION")
    arguments = parser.parse_args()
    os.environ.pop("CARGO_TARGET_DIR", None)
    with ThreadPoolExecutor(arguments.jobs) as pool:
        found = [it for each in pool.map(lambda crate: results(crate, arguments), arguments.crates) for it in each]
    outcomes = Counter(result.outcome for result in found)
    items = sum(result.mutant.is_of_item for result in found)
    print(f"\n{len(found)} killed mutants, {items} of them of items: {dict(outcomes.most_common())}")
    sys.exit(not found or any(outcomes[word] for word in FALSE))


if __name__ == "__main__":
    main()
