"""The table that the worker, `measure` and `check` put beside fio's files: the drive's heat.

A row is one reading during one job. It holds only the job's name and numbers.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace
from posixpath import basename, dirname

from runs.fio.records import BadFileError, Heat, HeatReading, Recording

FILE_NAME = "benchcatalog-temperatures.csv"
COLUMNS = ("job", "seconds", *Heat._fields)
HEADER = ",".join(COLUMNS) + "\n"
NUMBER = re.compile(r"-?\d{1,10}(\.\d{1,3})?", re.ASCII)
COLDEST_CELSIUS, HOTTEST_CELSIUS = -60, 200

# Each job's readings in order of time, by the job's name.
TemperatureLog = dict[str, list[HeatReading]]


def is_temperature_log(file: str) -> bool:
    return basename(file) == FILE_NAME


def is_plausible(celsius: float) -> bool:
    """A missing sensor may report 255, or absolute zero."""
    return COLDEST_CELSIUS <= celsius <= HOTTEST_CELSIUS


def rows_text(job_name: str, readings: Iterable[HeatReading]) -> str:
    rows = ([job_name, *map(_cell, (seconds, *heat))] for seconds, heat in readings)
    return "".join(",".join(row) + "\n" for row in rows)


def _cell(number: float | None) -> str:
    return "" if number is None else f"{number:.3f}".rstrip("0").rstrip(".")


def parse_temperature_log(text: str) -> TemperatureLog:
    # What follows the last line's end was cut off as it was written.
    *lines, _ = text.split("\n")
    if HEADER.strip() not in lines:
        raise BadFileError(f"lacks the header line {HEADER.strip()}")
    first = lines.index(HEADER.strip()) + 1
    log = defaultdict(list)
    for number, line in enumerate(lines[first:], start=first + 1):
        if line:
            job_name, *cells = line.split(",")
            log[job_name].append(_reading(cells, number))
    return {name: sorted(found, key=lambda each: each.seconds) for name, found in log.items()}


def _reading(cells: list[str], line_number: int) -> HeatReading:
    if len(cells) != len(COLUMNS) - 1:
        raise BadFileError(
            f"has {len(cells) + 1} columns in line {line_number}, not {len(COLUMNS)}"
        )
    for column, cell in zip(COLUMNS[1:], cells, strict=True):
        if (cell or column in ("seconds", "celsius")) and not NUMBER.fullmatch(cell):
            raise BadFileError(f"has no number for {column} in line {line_number}")
    seconds, celsius = map(float, cells[:2])
    if not is_plausible(celsius):
        raise BadFileError(f"has a temperature of {celsius:g} °C in line {line_number}")
    return HeatReading(seconds, Heat(celsius, *(float(c) if c else None for c in cells[2:])))


def with_temperatures(
    recordings: list[Recording], logs: Mapping[str, TemperatureLog]
) -> list[Recording]:
    """A log, given by its file, is of the jobs in its folder. Namesakes there get no readings."""
    readings = {
        (dirname(file), job_name): found
        for file, log in logs.items()
        for job_name, found in log.items()
    }
    jobs = [(dirname(each.file), each.job_name) for each in recordings]
    counts = Counter(jobs)
    return [
        replace(each, heat=readings[job]) if job in readings and counts[job] == 1 else each
        for each, job in zip(recordings, jobs, strict=True)
    ]
