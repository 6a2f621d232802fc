#!/usr/bin/env python3
"""Holds the inventory against the IR's keys, after seeded edits of bodies and of items.

Whatever the inventory calls unchanged must have equal keys in a full build. The exit code is 1 if
anything does not. The ratio is of the pairs that the inventory calls changed to those whose keys
differ, among the pairs that can be built.
"""

import argparse
import json
import os
import random
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

# How many edits that do not compile are tried for each one that does.
ATTEMPTS = 10
AUDIT = re.compile(r"audit: inventory (\w+), keys (\w+): (.*)")
MEMBER = r"[ \t]+(?:pub(?:\(\w+\))? )?(?:\w+: [^\n(){}=]+|[A-Z]\w*(?:\([^\n]*\))?),\n"
DOCS = r"(?:[ \t]+///.*\n)*"

# For each kind of edit, a pattern and its replacement.
BODY_EDITS = {
    "comparison": (r" (<|>) ", r" \1= "),
    "equality": (r" == ", " != "),
    "logic": (r" && ", " || "),
    "arithmetic": (r" \+ 1\b", " + 2"),
    "truth": (r"\btrue\b", "false"),
    "new statement": (r"(?m)^(\s*(?:pub(?:\(\w+\))? )?fn \w+.*\{)$", r"\1 std_or_core::hint::black_box(7);"),
}
ITEM_EDITS = {
    "order of members": (rf"(?m)^((?:pub\S* )?(?:struct|enum) .*\{{\n{DOCS})({MEMBER})({DOCS})({MEMBER})", r"\1\4\3\2"),
    "repr": (r"(?m)^((?:pub\S* )?struct )", r"#[repr(C)] \1"),
    "alignment": (r"(?m)^((?:pub\S* )?(?:struct|enum) )", r"#[repr(align(64))] \1"),
    "constant": (r"\b((?:const|static) [A-Z_0-9]+: [ui]\w+ = )([^;\n]+);", r"\1(\2) ^ 1;"),
    "track_caller": (r"(?m)^(\s*)((?:pub\S* )?fn \w+.*\{)$", r"\1#[track_caller] \2"),
    "new Drop": (
        r"(?m)^((?:pub\S* )?(?:struct|enum) (\w+)[ (;])",
        r"impl Drop for \2 { fn drop(&mut self) { std_or_core::hint::black_box(7); } } \1",
    ),
    "new override": (r"(?m)^(impl.* PartialEq for .*\{)$", r"\1 fn ne(&self, _: &Self) -> bool { true }"),
    "lost override": (r"(?m)^(\s*)(fn (?:size_hint|nth|count|last|fold|clone_from|write_all)\b)", r"\1#[cfg(any())] \2"),
    "moved lines": (r"(?m)^(use )", "// A comment.\n\n\\1"),
}


@dataclass
class Edit:
    kind: str
    file: Path
    line: int
    text: str


@dataclass
class Audit:
    changed: int
    different: int
    missed: list[str]


def run(folder: Path, *command: str) -> str:
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True).stdout


def fetch(crate: str, scratch: Path) -> Path:
    """The folder of a crate that is given by its path, or as `crate:NAME@VERSION`."""
    if not crate.startswith("crate:"):
        return Path(crate)
    name, version = crate.removeprefix("crate:").split("@")
    run(scratch, "cargo", "new", "--quiet", "--vcs=none", "--lib", "user")
    run(scratch / "user", "cargo", "add", "--quiet", f"{name}@={version}")
    packages = json.loads(run(scratch / "user", "cargo", "metadata", "--quiet", "--format-version=1"))["packages"]
    return next(Path(it["manifest_path"]).parent for it in packages if (it["name"], it["version"]) == (name, version))


def edits(folder: Path, table: dict[str, tuple[str, str]]) -> dict[str, list[tuple[Path, re.Match[str]]]]:
    """The places for each kind of edit, outside comments and tests."""
    places: dict[str, list[tuple[Path, re.Match[str]]]] = {}
    for file in sorted((folder / "src").rglob("*.rs")):
        if "test" in file.stem:
            continue
        text = file.read_text()
        tests = re.search(r"(?m)^(#\[cfg\(test\)\]\nmod \w+ \{|#\[test\])", text)
        for kind, (pattern, _) in table.items():
            for found in re.compile(pattern).finditer(text, 0, tests.start() if tests else len(text)):
                start = text.rfind("\n", 0, found.start()) + 1
                if "//" not in text[start : found.start()] and not text.endswith("#[cfg(test)]\n", 0, start):
                    places.setdefault(kind, []).append((file.relative_to(folder), found))
    return places


def seeded(folder: Path, generator: random.Random) -> Iterator[Edit]:
    """Edits of bodies and of items, in turn."""
    core = "::std" if re.search(r'edition = "2015"', (folder / "Cargo.toml").read_text()) else "::core"
    tables = [(table, places) for table in (BODY_EDITS, ITEM_EDITS) if (places := edits(folder, table))]
    while tables:
        for table, places in tables:
            kind = generator.choice(sorted(places))
            file, found = generator.choice(places[kind])
            before, after = found.string[: found.start()], found.string[found.end() :]
            replacement = found.expand(table[kind][1]).replace("std_or_core", core)
            yield Edit(kind, file, before.count("\n") + 1, before + replacement + after)


def audit(veq: Path, scratch: Path) -> Audit | None:
    """`None` if the edit does not compile."""
    command = [str(veq), "check", "old", "new", "--audit-changes", "--components=identical", "--format=json"]
    ran = subprocess.run(command, cwd=scratch, capture_output=True, text=True, check=False)
    if ran.returncode == 2:
        return None
    built = [(inventory, keys, name) for inventory, keys, name in AUDIT.findall(ran.stderr) if keys != "missing"]
    return Audit(
        changed=sum(inventory != "unchanged" for inventory, _, _ in built),
        different=sum(keys == "different" for _, keys, _ in built),
        missed=[name for inventory, keys, name in built if (inventory, keys) == ("unchanged", "different")],
    )


def audits(veq: Path, crate: str, count: int, seed: int) -> Iterator[tuple[Edit, Audit]]:
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        source = fetch(crate, scratch)
        for side in ("old", "new"):
            shutil.copytree(source, scratch / side, ignore=shutil.ignore_patterns("target", ".git", ".veq"))
        clean = audit(veq, scratch)
        if clean is None or clean.changed or clean.different:
            sys.exit(f"{crate} against itself: {clean or 'it does not compile'}")
        for _, edit in zip(range(count * ATTEMPTS), seeded(scratch / "old", random.Random(seed))):
            (scratch / "new" / edit.file).write_text(edit.text)
            result = audit(veq, scratch)
            shutil.copy(scratch / "old" / edit.file, scratch / "new" / edit.file)
            if result is None:
                continue
            yield edit, result
            count -= 1
            if count == 0:
                return


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--edits", type=int, default=30, help="for each crate")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("veq", type=Path)
    parser.add_argument("crates", nargs="+", help="a folder with no path dependency, or crate:NAME@VERSION")
    arguments = parser.parse_args()
    os.environ.pop("CARGO_TARGET_DIR", None)
    os.environ["NO_COLOR"] = "1"
    print(f"| Crate | Edit | Place | Changed | Keys differ | Missed |\n{'|---' * 6}|")
    results: list[Audit] = []
    for crate in arguments.crates:
        for edit, result in audits(arguments.veq.resolve(), crate, arguments.edits, arguments.seed):
            results.append(result)
            cells = [crate, edit.kind, f"{edit.file}:{edit.line}", result.changed, result.different, ", ".join(result.missed)]
            print(f"| {' | '.join(map(str, cells))} |", flush=True)
    ratios = [result.changed / result.different for result in results if result.different]
    missed = sum(len(result.missed) for result in results)
    print(f"\n{len(results)} edits, {len(ratios)} of which changed a key; {missed} pairs missed")
    if ratios:
        print(f"The median ratio is {statistics.median(ratios):.1f}, and the largest {max(ratios):.1f}")
    sys.exit(1 if missed else 0)


if __name__ == "__main__":
    main()
