"""Runs a command, and measures its time and the peak memory of all its processes. Linux only."""

import os
import resource
import subprocess
import tempfile
import threading
import time
from dataclasses import dataclass
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parent.parent
ALLOCATOR = REPOSITORY / "hvisor-verified-allocator" / "src"
SAMPLE_SECONDS = 0.1


@dataclass
class Measured:
    seconds: float
    cpu_seconds: float
    peak_mib: float
    code: int
    stdout: str
    stderr: str


def measure(command: list[str], folder: Path, variables: dict[str, str] | None = None) -> Measured:
    """Memory is the sum of the processes' proportional set sizes, sampled at least ten times a second."""
    environment = os.environ | {"NO_COLOR": "1"} | (variables or {})
    peak = 0.0
    done = threading.Event()
    with tempfile.TemporaryFile("w+") as stdout, tempfile.TemporaryFile("w+") as stderr:
        cpu_before, start = children_cpu(), time.perf_counter()
        process = subprocess.Popen(command, cwd=folder, env=environment, stdout=stdout, stderr=stderr)

        def sample() -> None:
            nonlocal peak
            while not done.wait(min(SAMPLE_SECONDS, 0.002 + (time.perf_counter() - start) / 4)):
                peak = max(peak, tree_mib(process.pid))

        sampler = threading.Thread(target=sample)
        sampler.start()
        code = process.wait()
        seconds = time.perf_counter() - start
        done.set()
        sampler.join()
        stdout.seek(0)
        stderr.seek(0)
        return Measured(seconds, children_cpu() - cpu_before, peak, code, stdout.read(), stderr.read())


def children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def tree_mib(pid: int) -> float:
    process = Path(f"/proc/{pid}")
    try:
        own = int((process / "smaps_rollup").read_text().split("Pss:")[1].split()[0]) / 1024
        children = " ".join(file.read_text() for file in process.glob("task/*/children"))
    except (OSError, IndexError):
        return 0.0
    return own + sum(tree_mib(int(child)) for child in children.split())
