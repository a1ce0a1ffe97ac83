"""A job's options for the public: those that describe the test, with values that name nothing."""

import re
from typing import Any

from runs.fio.jobs.groups import LOG_OPTIONS
from runs.fio.jobs.options import normalise, parse_job_file
from runs.fio.jobs.targets import listed_paths
from runs.fio.records import Options
from runs.ingest.cleaning.aliases import Aliases

# An option that runs.fio comes to read belongs here, or runs that use it get no public files.
AMOUNT_OPTIONS = re.compile(
    r"bs|bsrange|bssplit|blockalign|kb_base|size|filesize|io_size|number_ios|nrfiles|loops|offset"
    r"|offset_increment|iodepth(_batch(_submit|_complete(_min|_max)?)?|_low)?|numjobs|thread"
    r"|runtime|time_based|ramp_time|startdelay|stonewall|wait_for_previous|new_group|exitall"
    r"|group_reporting|direct|buffered|invalidate|overwrite|fsync|fdatasync|end_fsync"
    r"|fsync_on_close|write_barrier|rwmixread|rwmixwrite|percentage_random|norandommap|randrepeat"
    r"|zero_buffers|refill_buffers|scramble_buffers|buffer_compress_percentage|dedupe_percentage"
    r"|rate|rate_iops|rate_min|rate_iops_min|thinktime|thinktime_blocks|thinktime_spin|flow"
    r"|latency_target|latency_window|latency_percentile|hipri|sqthread_poll|fill_device|fill_fs"
    r"|log_avg_msec|log_hist_msec|log_hist_coarseness|log_offset|log_prio|log_issue_time"
    r"|log_unix_epoch|log_alternate_epoch|(bw|iops)avgtime"
    r"|per_job_logs|[cs]?lat_percentiles|percentile_list"
    r"|disable_[cs]?lat|disable_bw|gtod_reduce|do_verify|verify_only|verify_interval|verify_fatal"
    r"|steadystate_duration|steadystate_ramp_time|ss_dur|ss_ramp|create_on_open|file_append|unlink"
)
AMOUNT = r"\d{1,18}(?:\.\d{1,6})?(?:[kmgtp]i?b?|[bshdz%]|[mu]?sec|[mu]s)?"
AMOUNTS = rf"(?:{AMOUNT})?(?:[-,:/](?:{AMOUNT})?)*"
ENGINES = (
    r"p?v?sync2?|libaio|posixaio|windowsaio|solarisaio|io_uring(_cmd)?|mmap|splice|sg|null|falloc"
    r"|ftruncate|libzbc|libblkio|xnvme|spdk(_bdev)?|rbd|rados|nbd|nfs|net|cpuio|libpmem|dev-dax"
)
CHOICES = {
    "rw": rf"(rand)?(read|write|rw|readwrite|trim|trimwrite)(:-?{AMOUNT})?",
    "ioengine": ENGINES,
    "sync": r"0|1|none|d?sync",
    "verify": r"0|none|null|md5|crc\d\d?c?(-intel)?|sha\d{1,3}(-\d{3})?|xxhash|meta|pattern",
    "continue_on_error": r"0|1|none|read|write|io|verify|all",
    "fallocate": r"0|1|none|native|posix|keep|truncate",
    "log_window_value": r"0|1|avg|max|both",
    "unified_rw_reporting": r"0|1|2|none|mixed|both",
    "steadystate": rf"(iops|bw)(_slope)?:{AMOUNT}",
    "random_distribution": rf"random|(zipf|pareto|normal|zoned|zoned_abs):{AMOUNTS}",
    "random_generator": r"tausworthe(64)?|lfsr",
    "zonemode": r"none|strided|zbd",
    "buffer_pattern": r"(0x)?0+",
}


def clean_options(options: dict[str, Any], aliases: Aliases) -> Options:
    found = {name: _value(name, value, aliases) for name, value in normalise(options).items()}
    return {name: value for name, value in found.items() if value is not None}


def _value(name: str, value: str, aliases: Aliases) -> str | None:
    if name in ("filename", "directory"):
        return ":".join(aliases.path(path).replace(":", "\\:") for path in listed_paths(value))
    if name in ("name", "wait_for"):
        return aliases.name(value)
    if name in LOG_OPTIONS:
        prefix = re.split(r"[/\\]", value)[-1]
        return (
            f"${{{aliases.numbered('value', prefix)}}}" if "$" in prefix else aliases.name(prefix)
        )
    if name == "ioengine":
        return public_engine(value)
    if form := CHOICES.get(name) or (AMOUNTS if AMOUNT_OPTIONS.fullmatch(name) else None):
        is_plain = not value or re.fullmatch(form, value, re.IGNORECASE)
        return value if is_plain else f"${{{aliases.numbered('value', value)}}}"
    return None


def public_engine(engine: str) -> str:
    """An engine that is not fio's own is given by its path."""
    if not engine or re.fullmatch(ENGINES, engine):
        return engine
    return "spdk" if "spdk" in engine else "external"


def clean_job_file(text: str, aliases: Aliases) -> str:
    lines = []
    for name, options in parse_job_file(text).items():
        lines += [f"[{aliases.name(name)}]", *option_lines(options, aliases), ""]
    return "\n".join(lines)


def option_lines(options: Options, aliases: Aliases) -> list[str]:
    cleaned = clean_options(options, aliases)
    return [f"{name}={value}" if value else name for name, value in cleaned.items()]
