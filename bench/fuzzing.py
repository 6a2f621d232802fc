#!/usr/bin/env python3
"""Measures `difffuzz` alone, from an empty store: its speed, its coverage, or the faults it finds."""

import argparse
import json
import random
import shutil
import tempfile
import tomllib
from pathlib import Path
from typing import Any

from measure import Measured, measure


def check(options: argparse.Namespace, sides: list[str], folder: Path, solver: bool = True) -> Measured:
    """Only the compiled code is kept from earlier runs: no verdict, counterexample or corpus."""
    for entry in (folder / ".veq").glob("*"):
        if entry.name != "veq-builds":
            (shutil.rmtree if entry.is_dir() else Path.unlink)(entry)
    workflow = f"allow = {json.dumps(options.allow)}\n[diff_fuzz]\nsolver_help = {json.dumps(solver)}\n"
    (folder / "workflow.toml").write_text(workflow)
    settings = ["--components=difffuzz", "--format=json", f"--timeout={options.timeout}", "-j1"]
    run = measure([str(options.veq), "check", *sides, *settings], folder)
    if not run.stdout:
        raise SystemExit(run.stderr)
    return run


def evidence(options: argparse.Namespace, name: str, folder: Path) -> dict[str, Any]:
    run = measure([str(options.veq), "explain", name, "--format=json"], folder)
    return json.loads(run.stdout)["evidence"][-1]


def afl_speed(harness: Path, folder: Path) -> float:
    """Executions a second, compared or not, from the inputs that Veri-easy's workflow starts with."""
    (folder / "in").mkdir()
    for number in range(16):
        (folder / "in" / str(number)).write_bytes(random.Random(number).randbytes(140_000))
    names = ("AFL_SKIP_CPUFREQ", "AFL_I_DONT_CARE_ABOUT_MISSING_CRASHES", "AFL_NO_UI", "AFL_NO_AFFINITY")
    command = ["cargo", "afl", "fuzz", "-i", "in", "-o", "out", "-V", "30", str(harness)]
    measure(command, folder, dict.fromkeys(names, "1"))
    lines = (folder / "out" / "default" / "fuzzer_stats").read_text().splitlines()
    return float(next(line for line in lines if line.startswith("execs_per_sec")).split()[-1])


def speed(options: argparse.Namespace, folder: Path) -> None:
    sides = [str(options.old), str(options.new), *(["-p", str(options.spec)] if options.spec else [])]
    run = check(options, sides, folder)
    total, searched = 0, 0.0
    for function in json.loads(run.stdout)["functions"]:
        if function["verdict"] != "tested":
            print(f"{function['name']:<40}{function['verdict']}")
            continue
        facts = evidence(options, function["name"], folder)["facts"]
        compared, seconds = function["cases"]["compared"], float(facts["search"].split()[0])
        total, searched = total + compared, searched + seconds
        print(f"{function['name']:<40}{compared / max(seconds, 0.001):10.0f} a second  {facts.get('reached', '')}")
    print(f"{total} compared: {total / searched:.0f} a CPU second of search")
    print(f"{total / run.seconds:.0f} a second of the whole run, which took {run.seconds:.1f} s and {run.peak_mib:.0f} MiB")
    if options.afl:
        peer = afl_speed(options.afl, folder)
        print(f"AFL++: {peer:.0f} a second; ratios {total / searched / peer:.1f} and {total / run.seconds / peer:.1f}")


def coverage(options: argparse.Namespace, folder: Path) -> None:
    sides = [str(options.library), str(options.library), "--driver", str(options.driver)]
    for solver in (False, True):
        for function in json.loads(check(options, sides, folder, solver).stdout)["functions"]:
            found = evidence(options, function["name"], folder)
            print(f"solver_help = {solver}: {function['name']} {found['cases']} {found['facts']}", flush=True)


def faults(options: argparse.Namespace, folder: Path) -> None:
    """Each fault removes some characters at `FILE:LINE:COLUMN`, and inserts others."""
    copy = Path(shutil.copytree(options.library, folder / "faulty"))
    seeded, found = tomllib.loads(options.faults.read_text())["faults"], 0
    for fault in seeded:
        name, line, column = fault["at"].split(":")
        file = copy / name
        text = file.read_text()
        start = sum(map(len, text.splitlines(keepends=True)[: int(line) - 1])) + int(column) - 1
        file.write_text(text[:start] + fault["insert"] + text[start + fault["remove"] :])
        run = check(options, [str(options.library), str(copy), "--driver", str(options.driver)], folder)
        file.write_text(text)
        for function in json.loads(run.stdout)["functions"]:
            found += function["verdict"] == "different"
            shown = function.get("counterexample", {}).get("input") or function.get("reason", "")
            print(f"{fault['name']:<24}{function['verdict']:<10}{run.seconds:6.1f} s  {shown!s:.100}", flush=True)
    print(f"{found} of {len(seeded)} found; the times are of whole runs, with their builds")


def main() -> None:
    def path(text: str) -> Path:
        return Path(text).resolve()

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("veq", type=path)
    parser.add_argument("--timeout", type=float, default=15)
    parser.add_argument("--allow", action="append", default=[], help="as `allow` in workflow.toml")
    commands = parser.add_subparsers(required=True)
    for run, names in [
        (speed, ["old", "new", "--spec", "--afl"]),
        (coverage, ["library", "driver"]),
        (faults, ["library", "driver", "faults"]),
    ]:
        command = commands.add_parser(run.__name__)
        command.set_defaults(run=run)
        for name in names:
            command.add_argument(name, type=path)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        options.run(options, Path(folder))


if __name__ == "__main__":
    main()
