"""fio's job options, from a report or a job file, and the workload that they describe."""

import re
from dataclasses import fields, replace
from itertools import takewhile

from runs.fio.records import MAX_COUNT, Job, Options, Report, Workload

ALIASES = {
    "readwrite": "rw",
    "blocksize": "bs",
    "blocksize_range": "bsrange",
    "log_max_value": "log_window_value",
    "timeout": "runtime",
    "io_limit": "io_size",
    "ss": "steadystate",
}
PATTERNS = {"read", "write", "randread", "randwrite", "rw", "randrw"}
ONE_SIDED_MIXES = {
    ("rwmixread", "100"): "read",
    ("rwmixwrite", "0"): "read",
    ("rwmixread", "0"): "write",
    ("rwmixwrite", "100"): "write",
}
SECONDS_PER_UNIT = {"us": 1e-6, "ms": 1e-3, "": 1, "s": 1, "m": 60, "h": 3600, "d": 86_400}
DEVICE_PATH = re.compile(r"/dev/(?!shm/)|\\\\\.\\|trtype=")
STARTS_GROUP = ("stonewall", "wait_for_previous", "new_group")


def normalise(options: dict[str, object]) -> Options:
    """An option without a value gets the empty string, as in the JSON of fio 3.39 and later."""
    return {
        ALIASES.get(name.lower(), name.lower()): "" if value is None else str(value)
        for name, value in options.items()
    }


def parse_job_file(text: str) -> dict[str, Options]:
    """Each job's options, the global ones included. Empty if the text is no job file."""
    shared: Options = {}
    jobs: dict[str, Options] = {}
    section = None
    # Not configparser: a [global] section applies only to the jobs that follow it.
    for line in filter(None, (re.split("[;#]", line)[0].strip() for line in text.splitlines())):
        if heading := re.fullmatch(r"\[(.+)\]", line):
            section = (
                shared if heading[1] == "global" else jobs.setdefault(heading[1], dict(shared))
            )
        elif section is None:
            return {}
        else:
            name, _, value = line.partition("=")
            section |= normalise({name.strip(): value.strip()})
    return jobs if any({"rw", "bs", "ioengine"} & job.keys() for job in jobs.values()) else {}


def is_on(options: Options, name: str) -> bool:
    return options.get(name, "0") != "0"


def whole_number(options: Options, name: str) -> int | None:
    text = options.get(name, "")
    return int(text) or None if re.fullmatch(r"[0-9]{1,9}", text) else None


def parse_size(text: str, *, kb_base: int = 1024) -> int | None:
    """By default fio reads 4k as 4096 and 4KiB as 4000; kb_base=1000 swaps the two."""
    match = re.fullmatch(r"([0-9]{1,18})(?:([kmgt])(i?))?b?", text.strip().lower())
    if not match:
        return None
    base = 1024 if (kb_base == 1024) != bool(match[3]) else 1000
    size_bytes: int = int(match[1]) * base ** " kmgt".index(match[2] or " ")
    return size_bytes if 0 < size_bytes < MAX_COUNT else None


def parse_seconds(text: str) -> float | None:
    match = re.fullmatch(r"([0-9]{1,12})(us|ms|s|m|h|d|)(?:ec)?", text.strip().lower())
    return int(match[1]) * SECONDS_PER_UNIT[match[2]] if match else None


def workload_from_options(options: Options, *, complete: bool) -> Workload:
    """Only complete options let a missing one stand for fio's default."""
    if complete:
        options = {"rw": "read", "iodepth": "1", "bs": "4096"} | options
    if {"bsrange", "bssplit"} & options.keys():
        options = options | {"bs": ""}
    pattern = options.get("rw", "").partition(":")[0].lower().replace("readwrite", "rw")
    if pattern in ("rw", "randrw"):
        pattern = pattern.replace("rw", _only_direction(options) or "rw")
    kb_base = whole_number(options, "kb_base") or 1024
    read_block, _, others = options.get("bs", "").partition(",")
    block = read_block if pattern.endswith("read") else others.partition(",")[0] or read_block
    workload = Workload(
        pattern=pattern if pattern in PATTERNS else "other" if pattern else None,
        block_bytes=parse_size(block, kb_base=kb_base),
        queue_depth=whole_number(options, "iodepth"),
        engine=options.get("ioengine"),
    )
    if not complete:
        return workload
    percent = re.fullmatch(r"([0-9]{1,3})%", options.get("size", ""))
    areas = whole_number(options, "numjobs") or 1
    if "filename" in options and "offset_increment" not in options:
        areas = 1  # The clones all write over the same bytes.
    size_bytes = parse_size(options.get("size", ""), kb_base=kb_base)
    file_bytes = parse_size(options.get("filesize", ""), kb_base=kb_base)
    area_bytes = file_bytes * (whole_number(options, "nrfiles") or 1) if file_bytes else size_bytes
    return replace(
        workload,
        area_bytes=area_bytes and area_bytes * areas,
        direct=is_on(options, "direct") or options.get("buffered") == "0" or _bypasses_os(options),
        writes_zeros=is_on(options, "zero_buffers")
        or re.fullmatch(r"(0x)?0+", options.get("buffer_pattern", "")) is not None,
        target="device" if DEVICE_PATH.match(options.get("filename", "")) else "file",
        span_bytes=size_bytes and size_bytes * areas,
        span_fraction=int(percent[1]) * areas / 100 if percent else None,
        ramp=bool(parse_seconds(options.get("ramp_time", ""))),
        flushes=not pattern.endswith("read") and _flushes_each_block(options),
    )


def _only_direction(options: Options) -> str | None:
    """Of rwmixread and rwmixwrite, the later one counts."""
    shares = [(name, value) for name, value in options.items() if name.startswith("rwmix")]
    return ONE_SIDED_MIXES.get(shares[-1]) if shares else None


def opens_synchronously(options: Options) -> bool:
    """With O_SYNC or O_DSYNC, a write returns only once it is safe."""
    return options.get("sync", "0").lower() not in ("0", "none")


def _flushes_each_block(options: Options) -> bool:
    every = (whole_number(options, "fsync"), whole_number(options, "fdatasync"))
    return 1 in every or opens_synchronously(options)


def _bypasses_os(options: Options) -> bool:
    return any(name in options.get("ioengine", "") for name in ("spdk", "io_uring_cmd", "xnvme"))


def fill_unknown(workload: Workload, fallback: Workload) -> Workload:
    unknown = [f.name for f in fields(Workload) if getattr(workload, f.name) is None]
    return replace(workload, **{name: getattr(fallback, name) for name in unknown})


def with_job_file(report: Report, job_file: dict[str, Options]) -> Report:
    """Add what the report lacks: all options, or those without a value, which JSON drops."""
    reported_names = {job.name for job in report.jobs}
    jobs = [
        replace(_with_options(job, job_file), members=_members(job, job_file, reported_names))
        for job in report.jobs
    ]
    return replace(report, jobs=jobs)


def _with_options(job: Job, job_file: dict[str, Options]) -> Job:
    written = job_file.get(job.name, {})
    # JSON merges all [global] sections, so it gives a job options that only later ones had.
    leaked = {
        name
        for name, value in job.options.items()
        if written.get(name) != value and any(o.get(name) == value for o in job_file.values())
    }
    reported = {name: value for name, value in job.options.items() if name not in leaked}
    if job.options_complete:
        written = {name: value for name, value in written.items() if not value or name in leaked}
    complete = job.options_complete or bool(written)
    return replace(job, options=written | reported, options_complete=complete)


def _members(job: Job, job_file: dict[str, Options], reported_names: set[str]) -> list[Options]:
    """With group_reporting, an entry also stands for the sections that follow its own."""
    # Text announces its members, but with few of their options.
    is_group = job.members or is_on(job_file.get(job.name, {}), "group_reporting")
    if job.name not in job_file or not is_group:
        return job.members
    names = list(job_file)
    following = takewhile(
        lambda name: name not in reported_names and not _starts_group(job_file[name]),
        names[names.index(job.name) + 1 :],
    )
    members = [job_file[name] for name in (job.name, *following)]
    if len(members) == len(job.members):
        return [written | told for written, told in zip(members, job.members, strict=True)]
    if 1 < len(members) <= job.least_jobs and len(members) > len(job.members):
        return members
    # --section has left some out. Only the first is known for sure.
    return [members[0] | told for told in job.members[:1]] + job.members[1:]


def _starts_group(options: Options) -> bool:
    return any(is_on(options, name) for name in STARTS_GROUP)
