"""What the names of fio's and bench-fio's files say."""

import re
from posixpath import basename, dirname
from typing import NamedTuple

from runs.fio.jobs.options import parse_size
from runs.fio.records import Workload

LOG_NAME = re.compile(
    r"(?:(?P<prefix>.*)[_-])?(?P<kind>bw|iops|[cs]?lat|(?<=clat_)hist)"
    r"(?:\.(?P<number>\d{1,6}))?(?: ?\(\d+\)| copy| - copy)?"
    r"(?:\.log(?:\.txt|\.csv|\.(?P<host>.+))?|\.txt|\.csv)?",
    re.IGNORECASE,
)
GAP = re.compile(r"[-_.]")
SUM_OF_JOBS = "agg"
SUMMED_DIRECTION = re.compile(r"agg-(read|write|trim)")
MODE = r"(?P<mode>randread|randwrite|randrw|readwrite|read|write|rw)"
BENCH_FIO_NAMES = [
    re.compile(MODE + r"-iodepth-(?P<depth>\d{1,5})-numjobs-(?P<jobs>\d{1,5})"),
    re.compile(MODE + r"-(?P<depth>\d{1,5})-(?P<jobs>\d{1,5})"),
    re.compile(MODE + r"-(?:(?P<block>\d+[km])-|depth-)?(?P<depth>\d{1,5})"),
]


class LogName(NamedTuple):
    folder: str
    prefix: str
    kind: str
    job_number: int | None
    host: str

    @property
    def sums_all_jobs(self) -> bool:
        """--bandwidth-log writes such a log for each direction."""
        return self.prefix == SUM_OF_JOBS and self.job_number is None


def parse_log_name(path: str) -> LogName | None:
    match = LOG_NAME.fullmatch(basename(path))
    if not match:
        return None
    kind, prefix = match["kind"].lower(), (match["prefix"] or "").lower()
    if SUMMED_DIRECTION.fullmatch(prefix) and not match["number"]:
        prefix = SUM_OF_JOBS
    return LogName(
        folder=dirname(path),
        prefix=prefix.removesuffix("_clat") if kind == "hist" else prefix,
        kind=kind,
        job_number=int(match["number"]) if match["number"] else None,
        host=match["host"] or "",
    )


def beginnings(prefix: str) -> list[str]:
    """The prefix, then each shorter start of it that ends with a word."""
    return [prefix, *reversed([prefix[: gap.start()] for gap in GAP.finditer(prefix)])]


def endings(prefix: str) -> list[str]:
    """Each end of the prefix that starts with a word, the longest first."""
    return [prefix[gap.end() :] for gap in GAP.finditer(prefix)]


def stem(path: str) -> str:
    return re.sub(r"(?i)\.(json|txt|log|out|md)$", "", basename(path))


def workload_from_name(folder: str, name: str) -> Workload:
    name = re.sub(r"rand(om)?[-_]?(?=read|write|rw)", "rand", name.lower())
    match = next(filter(None, (form.fullmatch(name) for form in BENCH_FIO_NAMES)), None)
    if not match:
        # Random writes must never pass for sequential ones, so that word alone is believed.
        random_mode = re.search(r"rand(read|write|rw)", name)
        return Workload(pattern=random_mode[0] if random_mode else None)
    found = match.groupdict()
    block_folder = re.search(r"(?:^|/)(\d+[km])(?:/run-\d+)?$", folder.lower())
    block = found.get("block") or (block_folder[1] if block_folder else "")
    pattern = found["mode"].replace("readwrite", "rw")
    # bench-fio names a mix's folder by its share of reads.
    if one_sided := re.search(r"(?:^|/)(?:randrw|readwrite|rw)(0|100)(?:/|$)", folder.lower()):
        pattern = pattern.replace("rw", "write" if one_sided[1] == "0" else "read")
    return Workload(
        pattern=pattern,
        block_bytes=parse_size(block),
        queue_depth=int(found["depth"]) or None,
        jobs=int(found.get("jobs") or 0) or None,
    )
