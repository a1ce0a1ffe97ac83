"""Simulated fio logs with known answers, and a short way to analyse files."""

import io
import json
import re
from pathlib import Path

import numpy as np

from runs.analysis.measure import measure
from runs.fio.jobs.options import parse_size
from runs.fio.limits import Limits
from runs.fio.reader import read_fio
from runs.fio.sources import Source, sources_at

FIO_OUTPUT = Path(__file__).with_name("fio_output")
LOG_NAME = "write-iodepth-32-numjobs-1_bw.1.log"
MB = 10**6


def bandwidth_log(mb_per_second, window_ms=1000):
    """fio's rows for these speeds: KiB/s, stamped at the window's end, and no row in a stall."""
    return "".join(
        f"{(index + 1) * window_ms}, {round(speed * MB / 1024)}, 1, 0, 0\n"
        for index, speed in enumerate(mb_per_second)
        if speed > 0
    ).encode()


def steps(*stretches, noise=0.0, seed=0):
    """Speeds for stretches of (windows, MB/s)."""
    speeds = np.concatenate([np.full(count, float(speed)) for count, speed in stretches])
    return speeds * np.random.default_rng(seed).normal(1, noise, len(speeds)).clip(0.05)


def cliff_log(cache_seconds=20, fast=500, slow_seconds=200, slow=50):
    """20 GB by default: 10 GB at 500 MB/s, then 10 GB at 50 MB/s."""
    return bandwidth_log(steps((cache_seconds, fast), (slow_seconds, slow)))


def sources_of(files):
    return [
        Source(name, len(content), lambda content=content: io.BytesIO(content))
        for name, content in files.items()
    ]


def fio_files(name):
    return {path.name: path.read_bytes() for path in sorted((FIO_OUTPUT / name).iterdir())}


def read(files, /, **limits):
    sources = sources_at([files]) if isinstance(files, Path) else sources_of(files)
    return read_fio(sources, Limits(**limits))


def analyse(files):
    return [measure(recording) for recording in read(files).recordings]


def without_files(measurements):
    return [figures | {"file": None} for figures in measurements]


def fio_text(form):
    """The one report of this form."""
    (text,) = (text for name, text in fio_files(form).items() if name.endswith((".txt", ".md")))
    return text.decode()


def without_json(text):
    return re.sub(r"(?ms)^\{.*?^\}\n", "", text)


def without_terse(text):
    return re.sub(r"(?m)^\d;.*\n", "", text)


def analyse_text(text):
    return analyse({"out.txt": text.encode()})


def json_job(name="w", *, mb=1000, seconds=10, direction="write", fields=None, **options):
    """A simulated entry of a JSON report: a direct sequential write unless the options differ."""
    options = {"rw": direction, "bs": "1000000", "direct": "1"} | options
    totals = {"io_bytes": int(mb * MB), "io_kbytes": 0, "runtime": seconds * 1000}
    totals["iops"] = mb * MB / parse_size(options["bs"]) / seconds
    idle = {"read": {"io_bytes": 0}, "write": {"io_bytes": 0}}
    return {"jobname": name, "job options": options, **idle, direction: totals, **(fields or {})}


def json_report(*jobs, disks=()):
    used = [{"name": disk, "write_ios": 1} if isinstance(disk, str) else disk for disk in disks]
    return json.dumps({"fio version": "fio-3.33", "jobs": jobs, "disk_util": used}).encode()


def speeds_mb(measurements, direction="write"):
    return [round(each[direction]["bytes_per_second"] / MB) for each in measurements]


def curve_of(mb_per_second, window_ms=1000):
    return analyse({LOG_NAME: bandwidth_log(mb_per_second, window_ms)})[0]["curve"]


def codes(notes):
    return {note["code"] for note in notes}
