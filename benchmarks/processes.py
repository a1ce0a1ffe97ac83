"""What whole processes cost."""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from benchmarks.report import check
from benchmarks.rounds import Rounds

BENCHCATALOG = Path(sys.executable).with_name("benchcatalog")
STOPWATCH = Path(__file__).with_name("stopwatch.py")
ROUNDS = 5


@dataclass(frozen=True)
class Cost:
    cpu_seconds: float
    peak_bytes: int = 0
    output: str = ""


@dataclass(frozen=True)
class Costs:
    cpu_seconds: Rounds
    peak_bytes: Rounds


def cost_of(*command: str | Path, data_dir: Path | None = None) -> Cost:
    done = subprocess.run(
        [sys.executable, "-I", "-S", STOPWATCH, *command],
        env=environment(data_dir),
        capture_output=True,
        text=True,
    )
    check(done.returncode == 0, f"{command[0]} failed: {done.stdout}{done.stderr}")
    output, _, figures = done.stdout.rstrip().rpartition("\n")
    cpu_seconds, peak_bytes = figures.split()
    return Cost(float(cpu_seconds), int(peak_bytes), output)


def median_costs(*sides: Callable[[], Cost], rounds: int = ROUNDS) -> list[Costs]:
    """The sides take turns, and each keeps all its rounds."""
    costs = [[side() for side in sides] for _ in range(rounds)]
    return [
        Costs(Rounds(each.cpu_seconds for each in side), Rounds(each.peak_bytes for each in side))
        for side in zip(*costs, strict=True)
    ]


def environment(data_dir: Path | None) -> dict[str, str]:
    return os.environ | ({"BENCHCATALOG_DATA_DIR": str(data_dir)} if data_dir else {})


def require(program: str) -> str:
    path = shutil.which(program)
    check(path, f"This benchmark needs {program}: install the package of that name.")
    return str(path)


def family(pid: int) -> list[Path]:
    """The folders in /proc of a process and all its descendants."""
    children: dict[int, list[int]] = {}
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            parent = int((process / "stat").read_text().rpartition(") ")[2].split()[1])
            children.setdefault(parent, []).append(int(process.name))
    pids = [pid]
    for each in pids:
        pids += children.get(each, [])
    return [Path(f"/proc/{each}") for each in pids]


def proportional_sizes_bytes(pid: int) -> list[int]:
    """The memory of each process in the family, with shared pages divided among them."""
    sizes = []
    for process in family(pid):
        # One that has ended, such as an analyser that made way for a fresh one, takes none.
        with suppress(OSError):
            rollup = (process / "smaps_rollup").read_text()
            sizes += [int(kib) * 1024 for kib in re.findall(r"^Pss: +(\d+) kB", rollup, re.M)]
    return sizes
