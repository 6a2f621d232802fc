#!/usr/bin/env python3
"""Checks that tests/cases and the allocator get the same verdicts and bounds however busy the machine is.

    bench/determinism.py VEQ [--only GLOB] [--conditions A,B] [--record FILE]

Each run starts from an empty store. The exit code is 1 if any two conditions disagree.
"""

import argparse
import contextlib
import fnmatch
import json
import os
import random
import signal
import subprocess
import sys
import tempfile
import time
import tomllib
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from measure import REPOSITORY, descendants

CONDITIONS = ["idle", "one-job", "busy", "stopped"]
BUSY_LOOPS = 4
STOP_SECONDS = 20
# Stopped runs mostly wait, so several go at once.
STOPPED_AT_ONCE = 12

# By function: its verdict, and its bounds if it has any.
Verdicts = dict[str, list[object]]


def workloads() -> dict[str, list[str]]:
    """The arguments of each."""
    found = {"allocator": ["check", "--config", str(REPOSITORY / "workflow.toml")]}
    for file in sorted((REPOSITORY / "tests" / "cases").glob("*/case.toml")):
        folder = file.parent
        arguments = ["check", str(folder / "old.rs"), str(folder / "new.rs")]
        for option, name in [("-p", "spec.rs"), ("--config", "workflow.toml")]:
            if (folder / name).exists():
                arguments += [option, str(folder / name)]
        if tomllib.loads(file.read_text()).get("release"):
            arguments.append("--release")
        found[folder.name] = arguments
    return found


def stop(pid: int, chance: random.Random) -> None:
    """Stops veq alone, as Ctrl-Z does, or all of its processes, as a suspended machine does."""
    os.kill(pid, signal.SIGSTOP)
    others = descendants(pid) if chance.random() < 0.5 else []
    for number, wait in [(signal.SIGSTOP, STOP_SECONDS), (signal.SIGCONT, 0)]:
        for each in [*others, pid]:
            with contextlib.suppress(ProcessLookupError):
                os.kill(each, number)
        time.sleep(wait)


def run(command: list[str], stops: list[float], seed: str) -> tuple[Verdicts, float]:
    """`stops` has the seconds for which veq runs before each stop."""
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile("w+") as report:
        start = time.perf_counter()
        process = subprocess.Popen([*command, "--format=json"], cwd=folder, stdout=report, stderr=subprocess.DEVNULL)
        chance = random.Random(seed)
        for seconds in stops:
            try:
                process.wait(seconds)
            except subprocess.TimeoutExpired:
                stop(process.pid, chance)
        process.wait()
        report.seek(0)
        document = json.load(report)
    verdicts: Verdicts = {}
    for kind in ["functions", "sequences"]:
        for entry in document[kind]:
            verdicts[f"{kind} {entry['name']}"] = [entry["verdict"], entry.get("bounds")]
    return verdicts, time.perf_counter() - start


@contextlib.contextmanager
def busy_loops(count: int) -> Iterator[None]:
    loops = [subprocess.Popen([sys.executable, "-c", "while True: pass"]) for _ in range(count)]
    try:
        yield
    finally:
        for loop in loops:
            loop.kill()
            loop.wait()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("veq", type=Path)
    parser.add_argument("--only", default="*")
    parser.add_argument("--conditions", default=",".join(CONDITIONS))
    parser.add_argument("--record", type=Path, help="keeps the results, so that the conditions can be run apart")
    options = parser.parse_args()
    chosen = {name: it for name, it in workloads().items() if fnmatch.fnmatch(name, options.only)}
    results: dict[str, dict[str, tuple[Verdicts, float]]] = {}
    if options.record and options.record.exists():
        results = json.loads(options.record.read_text())

    for condition in options.conditions.split(","):

        def one(name: str, condition: str = condition) -> tuple[Verdicts, float]:
            command = [str(options.veq.resolve()), *chosen[name]]
            stops = []
            if condition == "one-job":
                command.append("-j1")
            if condition == "stopped":
                usual = min((runs[name][1] for runs in results.values() if name in runs), default=1.0)
                chance = random.Random(name)
                stops = [chance.uniform(0, usual / 2) for _ in range(1 if usual < 2 else 3)]
            return run(command, stops, name)

        start = time.perf_counter()
        at_once = STOPPED_AT_ONCE if condition == "stopped" else 1
        with busy_loops(BUSY_LOOPS if condition == "busy" else 0), ThreadPoolExecutor(at_once) as pool:
            results[condition] = dict(zip(chosen, pool.map(one, chosen)))
        print(f"{condition}: {len(chosen)} runs in {time.perf_counter() - start:.0f} s", flush=True)
        if options.record:
            options.record.write_text(json.dumps(results))

    count = disagreements = 0
    for name in chosen:
        runs = {condition: each[name][0] for condition, each in results.items() if name in each}
        for function in sorted(set().union(*runs.values())):
            seen = {condition: verdicts.get(function) for condition, verdicts in runs.items()}
            count += 1
            if len({json.dumps(it) for it in seen.values()}) > 1:
                disagreements += 1
                print(f"{name}, {function}: {seen}")
    print(f"{count} verdicts under {', '.join(results)}: {disagreements} disagree")
    return 1 if disagreements else 0


if __name__ == "__main__":
    sys.exit(main())
