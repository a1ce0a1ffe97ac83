"""What `measure` and `check` take from a drive's speed, against the same job in plain fio."""

import json
import os
import re
import shlex
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import repeat
from pathlib import Path
from zipfile import ZipFile

from benchmarks.processes import BENCHCATALOG, require
from benchmarks.report import Row, check
from benchmarks.rounds import Rounds
from drives.units import GB, MB
from runs.workloads.steps import MIB

DISK_BYTES, FILE_BYTES = 4096 * MIB, 3 * GB
# Two runs of fio differ by more than the target, so this takes more rounds than most.
ROUNDS = 15
JOB = "sustained-write"
MAX_DIFFERENCE = 0.01
# For fio's buffers. How small pages lie changes their speed by an eighth, often with every
# other start, which would always favour the same side.
HUGE_PAGES = {"GLIBC_TUNABLES": "glibc.malloc.hugetlb=1"}


def against_plain_fio(folder: Path) -> list[Row]:
    check(os.geteuid() == 0, "This benchmark needs root, for a loop device of its own.")
    with _disk_in_memory(folder / "memory") as (disk, identity):
        measure = ["measure", disk, "--confirm-erase", identity, "--rest-seconds", "0"]
        rows = [_row([*measure, "--drive", "Simulated Memory"], folder, disk)]
        _run("mkfs.ext4", "-q", "-F", "-E", "lazy_itable_init=0", disk)
        with _mounted("ext4", disk, folder / "volume") as volume:
            command = ["check", str(volume), "--size", f"{FILE_BYTES // GB}GB", "--yes"]
            return [*rows, _row(command, folder, str(volume / "plain"))]


def _row(command: list[str], folder: Path, target: str) -> Row:
    is_file = not Path(target).is_block_device()
    speeds = []
    for _ in range(ROUNDS):
        job, report = _in_a_terminal(command, folder / "result.zip")
        (job_file := folder / "plain.fio").write_text(
            re.sub("(?m)^filename=.*", f"filename={target}", job)
        )
        if is_file:
            _run("fallocate", "--length", str(FILE_BYTES), target)
        plain = _run("fio", "--output-format=json", job_file, cwd=folder)
        if is_file:
            Path(target).unlink()
        speeds.append((_bytes_per_second(report), _bytes_per_second(plain)))
    ours, theirs = (Rounds(side) for side in zip(*speeds, strict=True))
    ratio = ours / theirs
    low, high = ratio.median_interval
    return Row(
        f"`{command[0]}` on a disk in memory: write speed against the same job in plain fio",
        *(_speed(ours), _speed(theirs)),
        f"{ratio.median:.3f}× (95% sure: {low:.3f} to {high:.3f})",
        f"within {MAX_DIFFERENCE:.0%}",
        is_near_one(low, high),
    )


def is_near_one(low: float, high: float) -> bool | None:
    """None if some ratios between these two are, and some are not."""
    if high < 1 - MAX_DIFFERENCE or low > 1 + MAX_DIFFERENCE:
        return False
    return True if low >= 1 - MAX_DIFFERENCE and high <= 1 + MAX_DIFFERENCE else None


def _speed(bytes_per_second: Rounds) -> str:
    return (bytes_per_second / MB).told("{:,.0f}".format, " MB/s")


def _in_a_terminal(command: list[str], archive: Path) -> tuple[str, str]:
    """The job file and fio's report. Only a terminal gets the live curve, which costs CPU."""
    archive.unlink(missing_ok=True)
    line = shlex.join([str(BENCHCATALOG), *command, "--out", str(archive)])
    _run("script", "--quiet", "--return", "--command", line, os.devnull)
    with ZipFile(archive) as files:
        names = {Path(name).name: name for name in files.namelist()}
        return files.read(names[f"{JOB}.fio"]).decode(), files.read(names[f"{JOB}.json"]).decode()


def _bytes_per_second(report: str) -> float:
    return float(json.loads(report)["jobs"][0]["write"]["bw_bytes"])


@contextmanager
def _disk_in_memory(folder: Path) -> Iterator[tuple[str, str]]:
    """Its device, and its identity.

    Fetching a page of memory takes far longer than writing to it, and varies more. So all are
    fetched first, on ramfs, where unlike on tmpfs no TRIM gives them back.
    """
    with _mounted("ramfs", "ramfs", folder):
        with (backing := folder / "disk").open("wb") as file:
            file.writelines(repeat(bytes(MIB), DISK_BYTES // MIB))
        disk = _run("losetup", "--find", "--show", backing).strip()
        try:
            yield disk, str(backing)
        finally:
            _run("losetup", "--detach", disk)


@contextmanager
def _mounted(file_system: str, source: str, folder: Path) -> Iterator[Path]:
    folder.mkdir()
    _run("mount", "--types", file_system, source, folder)
    try:
        yield folder
    finally:
        # A loop device lets go of its file a moment after it is detached.
        _run("umount", "--lazy", folder)


def _run(program: str, *arguments: str | Path, cwd: Path | None = None) -> str:
    command = [require(program), *arguments]
    done = subprocess.run(
        command, cwd=cwd, env=os.environ | HUGE_PAGES, input="", capture_output=True, text=True
    )
    check(done.returncode == 0, f"{program} failed: {done.stdout}{done.stderr}")
    return done.stdout
