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


class Peak:
    """Samples the sum of a process tree's proportional set sizes, at least ten times a second."""

    def __init__(self, pid: int) -> None:
        self.mib = 0.0
        self.done = threading.Event()
        self.sampler = threading.Thread(target=self.sample, args=[pid])
        self.sampler.start()

    def sample(self, pid: int) -> None:
        start = time.perf_counter()
        while not self.done.wait(min(SAMPLE_SECONDS, 0.002 + (time.perf_counter() - start) / 4)):
            self.mib = max(self.mib, tree_mib(pid))

    def stop(self) -> float:
        self.done.set()
        self.sampler.join()
        return self.mib


def measure(command: list[str], folder: Path, variables: dict[str, str] | None = None) -> Measured:
    environment = os.environ | {"NO_COLOR": "1"} | (variables or {})
    with tempfile.TemporaryFile("w+") as stdout, tempfile.TemporaryFile("w+") as stderr:
        cpu_before, start = children_cpu(), time.perf_counter()
        process = subprocess.Popen(command, cwd=folder, env=environment, stdout=stdout, stderr=stderr)
        peak = Peak(process.pid)
        code = process.wait()
        seconds = time.perf_counter() - start
        stdout.seek(0)
        stderr.seek(0)
        return Measured(seconds, children_cpu() - cpu_before, peak.stop(), code, stdout.read(), stderr.read())


def children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def descendants(pid: int) -> list[int]:
    try:
        children = " ".join(file.read_text() for file in Path(f"/proc/{pid}").glob("task/*/children"))
    except OSError:
        return []
    return [each for child in map(int, children.split()) for each in [child, *descendants(child)]]


def tree_mib(pid: int) -> float:
    return sum(own_mib(each) for each in [pid, *descendants(pid)])


def own_mib(pid: int) -> float:
    try:
        return int(Path(f"/proc/{pid}/smaps_rollup").read_text().split("Pss:")[1].split()[0]) / 1024
    except (OSError, IndexError):
        return 0.0
