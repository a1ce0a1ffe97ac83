"""fio's JSON and JSON+ output, with whatever text surrounds it."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from math import ceil
from typing import Any

import numpy as np

from runs.fio.histogram import count_into_bins
from runs.fio.jobs.options import normalise, parse_seconds, whole_number
from runs.fio.jobs.targets import DiskUse, drives_in_use
from runs.fio.limits import Limits
from runs.fio.records import (
    MAX_COUNT,
    MAX_JOBS,
    BadFileError,
    Job,
    Latency,
    Report,
    SteadyState,
    Totals,
)

Json = dict[str, Any]

DOCUMENT_START = re.compile(r'^[ \t\[]*(?=\{\s*")', re.MULTILINE)
UNINDENTED_START = re.compile(r'^(?=\{\s*")', re.MULTILINE)
BARE_NAN = re.compile(r'" : -?(?:nan|inf)\b')
SIGNAL_LINE = "terminating on signal"
MAX_BROKEN_DOCUMENTS = 20
SAME_START_SECONDS = 5
STARTUP_SECONDS = 2
MAX_UNIX_SECONDS = 2**33
# Runtimes are rounded, and a job's own is a little longer than that of its I/O.
RUNTIME_SLACK = 0.1
SHORTEST_TELLING_SECONDS = 0.1
LOWER_CASE_BIT = 0x20


def parse_version(text: str) -> tuple[int, ...]:
    match = re.search(r"\d{1,3}(\.\d{1,3})+", text)
    return tuple(map(int, match[0].split("."))) if match else ()


def parse_json_reports(file: str, text: str, limits: Limits) -> list[Report]:
    """A report for each start of fio in the text. Empty if it holds no JSON."""
    try:
        finals: list[tuple[Json, bool]] = []
        for document, interrupted in json_documents(text, limits):
            if finals and _continues(finals[-1][0], document):
                interrupted |= finals.pop()[1]
            finals.append((document, interrupted))
        return [_report(file, document, interrupted) for document, interrupted in finals]
    except BadFileError:
        raise
    except KeyError as error:
        raise BadFileError(f"is JSON without fio's field {error}") from error
    except (TypeError, ValueError, AttributeError, OverflowError, RecursionError) as error:
        raise BadFileError(f"is JSON with a value that fio never writes ({error})") from error


def json_documents(text: str, limits: Limits) -> list[tuple[Json, bool]]:
    """Each whole document, and whether the run was cut short."""
    if not DOCUMENT_START.search(text):
        return []
    _check_depth(text, limits.json_depth)
    text = BARE_NAN.sub('" : null', text)
    # fio does not escape control characters.
    decoder = json.JSONDecoder(strict=False)
    found: list[tuple[Json, bool]] = []
    errors: list[json.JSONDecodeError] = []
    position, ends_broken = 0, False
    while len(errors) < MAX_BROKEN_DOCUMENTS and (
        start := (UNINDENTED_START if errors else DOCUMENT_START).search(text, position)
    ):
        try:
            document, end = decoder.raw_decode(text, start.end())
        except json.JSONDecodeError as error:
            errors.append(error)
            position, ends_broken = start.end() + 1, True
        else:
            found.append((document, SIGNAL_LINE in text[position : start.end()]))
            position, ends_broken = end, False
    if not found:
        raise BadFileError(f"is JSON that is cut short or broken at line {errors[0].lineno}")
    if ends_broken or SIGNAL_LINE in text[position:]:
        found[-1] = (found[-1][0], True)
    return found


def _check_depth(text: str, limit: int) -> None:
    codes = np.frombuffer(text.encode(), dtype=np.uint8) | LOWER_CASE_BIT  # Folds [ ] onto { }.
    opens = codes[(codes == ord("{")) | (codes == ord("}"))] == ord("{")
    if np.cumsum(opens.astype(np.int8) * 2 - 1, dtype=np.int32).max() > limit:
        raise BadFileError(f"is JSON nested more than {limit} deep (BENCHCATALOG_MAX_JSON_DEPTH)")


def _entries(document: Json) -> list[Json]:
    entries = document["client_stats"] if "client_stats" in document else document["jobs"]
    return [entry for entry in entries if entry["jobname"] != "All clients"]


def _continues(earlier: Json, later: Json) -> bool:
    """True for the running totals of --status-interval, false for runs appended to one file."""
    before, after = _entries(earlier), _entries(later)
    if not before or not after:
        return not before
    if any(before[0].get(key) != after[0].get(key) for key in ("jobname", "job options")):
        return False
    if earlier.get("global options") != later.get("global options"):
        return False
    if "elapsed" not in after[0] or "timestamp" not in later:
        return _moved(after) >= _moved(before)
    waited = later["timestamp"] - earlier["timestamp"]
    ran = after[0]["elapsed"] - before[0]["elapsed"]
    return bool(abs(waited - ran) <= SAME_START_SECONDS and _moved(after) >= _moved(before))


def _moved(entries: list[Json]) -> int:
    return sum(totals["io_bytes"] for entry in entries for _, totals in _directions(entry))


def _directions(entry: Json) -> Iterator[tuple[str, Json]]:
    # unified_rw_reporting=both repeats the sum of the two as "mixed".
    names = ("read", "write") if "read" in entry else ("mixed",)
    return ((name, entry[name]) for name in names if entry[name]["io_bytes"])


def _report(file: str, document: Json, interrupted: bool) -> Report:
    version = parse_version(document.get("fio version", ""))
    shared = document.get("global options", {})
    if isinstance(shared, list):
        shared = shared[0] if shared else {}
    timestamp = document.get("timestamp")
    is_date = isinstance(timestamp, int) and 0 < timestamp < MAX_UNIX_SECONDS
    entries = _entries(document)
    jobs = [_job(entry, shared, version, alone=len(entries) == 1) for entry in entries]
    # The disks of several servers come in one list, with nothing to say whose each is.
    one_host = len({(job.host, job.port) for job in jobs}) == 1
    return Report(
        file=file,
        version=version,
        jobs=jobs,
        is_json=True,
        interrupted=interrupted,
        unix_seconds=timestamp if is_date else None,
        disks=drives_in_use(map(_disk, document.get("disk_util", []))) if one_host else (),
    )


def _disk(found: Json) -> DiskUse:
    ios = found.get("read_ios", 0) + found.get("write_ios", 0)
    return DiskUse(str(found["name"]), ios, is_layer="aggr_util" in found)


def _job(entry: Json, shared: Json, version: tuple[int, ...], *, alone: bool) -> Job:
    totals = {name: _totals(found, version) for name, found in _directions(entry)}
    seconds = max((each.seconds for each in totals.values()), default=0)
    options = normalise(shared) | normalise(entry.get("job options", {}))
    job = Job(
        name=str(entry["jobname"]),
        group_id=int(entry.get("groupid", 0)),
        totals=totals,
        options=options,
        options_complete=bool(options),
        error_number=int(entry.get("error") or entry.get("first_error") or 0),
        host=str(entry.get("hostname", "")),
        least_jobs=_least_jobs(entry, seconds),
        percent_at_depth={
            int(depth.lstrip(">=")): _number(percent or 0)
            for depth, percent in entry.get("iodepth_level", {}).items()
        },
        sync=_sync(entry.get("sync", {}), seconds, version),
        error_count=int(_number(entry["total_err"])) if "total_err" in entry else None,
        port=int(entry.get("port", 0)),
        cpu_percent=_number(entry.get("usr_cpu") or 0) + _number(entry.get("sys_cpu") or 0),
        trims=bool(entry.get("trim", {}).get("io_bytes")),
        steady_state=_steady_state(entry.get("steadystate", {})),
    )
    return replace(job, members_ran_in_turn=_ran_in_turn(job, entry, alone=alone))


def _steady_state(found: Json) -> SteadyState | None:
    iops = found.get("data", {}).get("iops_mean")
    return None if iops is None else SteadyState(bool(found["attained"]), _number(iops))


def _ran_in_turn(job: Job, entry: Json, *, alone: bool) -> bool:
    """An entry that merges several jobs has the first one's name and the last one's options."""
    own = normalise(entry.get("job options", {}))
    clones = whole_number(job.options, "numjobs") or 1
    if job.least_jobs <= clones and own.get("name", job.name) == job.name:
        return False
    if "wait_for" in own or parse_seconds(own.get("startdelay", "")):
        return True
    # Otherwise the clock may show it, if nothing else took time: fio ran as long as all its jobs.
    if not alone or "read" in job.totals or {"ramp_time", "startdelay"} & job.options.keys():
        return False
    summed_seconds = _number(entry.get("job_runtime", 0)) / 1000
    spare_seconds = _number(entry.get("elapsed", 0)) - summed_seconds
    return abs(spare_seconds) <= STARTUP_SECONDS < (summed_seconds - job.seconds) / 2


def _sync(found: Json, seconds: float, version: tuple[int, ...]) -> Totals | None:
    latency = _latency(found, version)
    if not latency.mean or not seconds:
        return None
    # total_ios leaves out fdatasync.
    count = _number(found.get("lat_ns", {}).get("N") or found.get("total_ios", 0))
    source = "sync" if latency.percentiles else None
    return Totals(0, seconds, count or None, replace(latency, percentile_source=source))


def _least_jobs(entry: Json, longest_seconds: float) -> int:
    """A group's job_runtime is the sum over its jobs, none of which ran longer than the group."""
    summed_seconds = _number(entry.get("job_runtime", 0)) / 1000
    ratio = summed_seconds / max(longest_seconds, SHORTEST_TELLING_SECONDS)
    return min(ceil(ratio - RUNTIME_SLACK), MAX_JOBS) if longest_seconds else 1


def _totals(found: Json, version: tuple[int, ...]) -> Totals:
    # Up to fio 2.20, io_bytes counted KiB.
    in_bytes = "io_kbytes" in found or "lat_ns" in found or version >= (2, 21)
    seconds = max(_number(found["runtime"]), 1) / 1000
    return Totals(
        bytes=int(_number(found["io_bytes"] * (1 if in_bytes else 1024))),
        seconds=seconds,
        io_count=_number(found.get("iops") or 0) * seconds or _number(found.get("total_ios", 0)),
        latency=_latency(found, version),
    )


def _latency(found: Json, version: tuple[int, ...]) -> Latency:
    suffix, unit_seconds = ("_ns", 1e-9) if "lat_ns" in found else ("", 1e-6)
    total, completion = found.get("lat" + suffix, {}), found.get("clat" + suffix, {})
    source, tails = ("lat", total) if "percentile" in total else ("clat", completion)
    percentiles = {
        _number(float(percent)): _number(value) * unit_seconds
        for percent, value in tails.get("percentile", {}).items()
        if value and float(percent)
    }
    histogram = None
    # Before 2.20 the keys of "bins" were indexes, not latencies.
    if (bins := tails.get("bins")) and version >= (2, 20):
        values = np.array([_number(int(value)) for value in bins]) * unit_seconds * 1e9
        histogram = count_into_bins(values, np.array([_number(n) for n in bins.values()]))
    return Latency(
        mean=_number(total.get("mean") or 0) * unit_seconds or None,
        maximum=_number(total.get("max") or completion.get("max") or 0) * unit_seconds or None,
        percentiles=percentiles,
        percentile_source=source if percentiles else None,
        histogram=histogram if histogram is not None and histogram.any() else None,
        clat_mean=_number(completion.get("mean") or 0) * unit_seconds or None,
    )


def _number(value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 <= value < MAX_COUNT:
        raise ValueError(f"{value!r:.40} is not a count or a time")
    return value
