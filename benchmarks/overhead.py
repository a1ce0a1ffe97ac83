"""What `measure` and `check` take from a drive's speed, against the same job in plain fio."""

import json
import os
import re
import shlex
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from zipfile import ZipFile

from benchmarks.processes import BENCHCATALOG, require
from benchmarks.report import Row, check
from benchmarks.rounds import Rounds
from drives.units import GB, MB

DISK_BYTES, FILE_BYTES = 4096 * 2**20, 3 * GB
# Two runs of fio differ by more than the target, so this takes more rounds than most.
ROUNDS = 15
JOB = "sustained-write"
MAX_DIFFERENCE = 0.01


def against_plain_fio(folder: Path) -> list[Row]:
    check(os.geteuid() == 0, "This benchmark needs root, for a loop device of its own.")
    with _disk_in_memory() as (disk, identity):
        measure = ["measure", disk, "--confirm-erase", identity, "--rest-seconds", "0"]
        measure += ["--drive", "Simulated Memory"]
        rows = [_row(measure, folder, disk, lambda: _run("blkdiscard", "--force", disk))]
        with _mounted(disk, folder / "volume") as volume:
            file = volume / "plain"

            def allocate() -> None:
                _run("fallocate", "--length", str(FILE_BYTES), file)

            command = ["check", str(volume), "--size", f"{FILE_BYTES // GB}GB", "--yes"]
            return [*rows, _row(command, folder, str(file), allocate)]


def _row(command: list[str], folder: Path, target: str, prepare: Callable[[], object]) -> Row:
    speeds = []
    for _ in range(ROUNDS):
        job, report = _in_a_terminal(command, folder / "result.zip")
        (job_file := folder / "plain.fio").write_text(
            re.sub("(?m)^filename=.*", f"filename={target}", job)
        )
        prepare()
        plain = _run("fio", "--output-format=json", job_file, cwd=folder)
        if Path(target).is_file():
            Path(target).unlink()
        speeds.append((_bytes_per_second(report), _bytes_per_second(plain)))
    ours, theirs = (Rounds(side) for side in zip(*speeds, strict=True))
    return Row(
        f"`{command[0]}` on a disk in memory: write speed against the same job in plain fio",
        *(_speed(ours), _speed(theirs)),
        *((ours / theirs).told("{:.3f}".format, "×"), f"within {MAX_DIFFERENCE:.0%}"),
        abs((ours / theirs).median - 1) <= MAX_DIFFERENCE,
    )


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
def _disk_in_memory() -> Iterator[tuple[str, str]]:
    """Its device, and its identity."""
    with tempfile.NamedTemporaryFile(dir="/dev/shm") as backing:
        backing.truncate(DISK_BYTES)
        disk = _run("losetup", "--find", "--show", backing.name).strip()
        try:
            yield disk, backing.name
        finally:
            _run("losetup", "--detach", disk)


@contextmanager
def _mounted(disk: str, volume: Path) -> Iterator[Path]:
    volume.mkdir()
    _run("mkfs.ext4", "-q", "-F", "-E", "lazy_itable_init=0", disk)
    _run("mount", disk, volume)
    try:
        yield volume
    finally:
        _run("umount", volume)


def _run(program: str, *arguments: str | Path, cwd: Path | None = None) -> str:
    command = [require(program), *arguments]
    done = subprocess.run(command, cwd=cwd, input="", capture_output=True, text=True)
    check(done.returncode == 0, f"{program} failed: {done.stdout}{done.stderr}")
    return done.stdout
