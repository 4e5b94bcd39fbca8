"""Times a command on chosen cores, with its worker processes. Linux only."""

import os
import platform
import re
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

import psutil

_POLL_SECONDS = 0.025
_POLLS_BETWEEN_SEARCHES = 20  # looking for new workers costs more than reading their memory


@dataclass(frozen=True)
class Timing:
    cores: int
    wall: float
    cpu: float  # workers included
    peaks: tuple[float, ...]  # in MB: the main process, then each that it started
    output: str


def timed(command: Sequence[object], cores: int) -> Timing:
    allowed = os.sched_getaffinity(0)
    if len(allowed) < cores:
        sys.exit(f"this part needs {cores} cores, and there are {len(allowed)}")
    peaks: dict[int, float] = {}
    finished = threading.Event()
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        os.sched_setaffinity(0, sorted(allowed)[:cores])  # the child inherits it
        started = time.perf_counter()
        process = subprocess.Popen([str(part) for part in command], stdout=output, stderr=errors)
        os.sched_setaffinity(0, allowed)
        watcher = threading.Thread(target=_watch, args=(process.pid, peaks, finished), daemon=True)
        watcher.start()
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.perf_counter() - started
        finished.set()
        watcher.join()
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        errors.seek(0)
        if process.returncode:
            sys.exit(f"{process.args} ended with {process.returncode}:\n{errors.read()}")
        cpu = usage.ru_utime + usage.ru_stime
        return Timing(cores, wall, cpu, tuple(peaks.values()), output.read())


def _watch(pid: int, peaks: dict[int, float], finished: threading.Event) -> None:
    """Reads the kernel's high-water marks. ru_maxrss would start at this process's own size."""
    pids, polls = [pid], 0
    while not finished.wait(_POLL_SECONDS):
        if (polls := polls + 1) % _POLLS_BETWEEN_SEARCHES == 0:
            with suppress(psutil.Error):
                pids = [pid, *(child.pid for child in psutil.Process(pid).children(True))]
        for each in pids:
            with suppress(OSError):
                if peak := re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{each}/status").read_text()):
                    peaks[each] = int(peak[1]) * 1024 / 1e6


def hardware() -> str:
    name = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    libraries = ", ".join(f"{n} {version(n)}" for n in ("eventmine-dsl", "spacy", "numpy"))
    return (
        f"{name[1] if name else platform.machine()}, {len(os.sched_getaffinity(0))} cores, "
        f"{psutil.virtual_memory().total / 1e9:.0f} GB; {platform.system()}, "
        f"Python {platform.python_version()}, {libraries}. Load at the start: "
        f"{os.getloadavg()[0]:.1f}."
    )
