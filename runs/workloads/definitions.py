"""The benchmarks a host can run. The site names one; it never sends job text."""

import re
from collections.abc import Iterator
from itertools import pairwise

from runs.workloads.steps import (
    DEFAULT_PAUSE_SECONDS,
    KIB,
    MAX_PAUSES,
    MIB,
    Discard,
    Job,
    Rest,
    Settings,
    Step,
    Workload,
)

QUEUE_DEPTHS = (1, 2, 4, 8, 16, 32, 64)
FILL_PERCENTS = (0, 50, 75, 90)

RECOVERY_START_JOB = "cache-recovery-start"
VERIFY_WRITE_JOB = "verify-write"
VERIFY_READ_JOB = "verify-read"
_FILL_JOB = f"cache-by-fill-({'|'.join(map(str, FILL_PERCENTS))})"
_PAUSE_JOB = f"cache-recovery-([1-{MAX_PAUSES}])-after-([0-9]{{1,6}})s"


def _sustained_write(settings: Settings) -> Iterator[Step]:
    yield Discard()
    yield Rest(settings.rest_seconds)
    yield Job("sustained-write", "write", MIB, 32)


def _sequential_read(settings: Settings) -> Iterator[Step]:
    yield Rest(settings.rest_seconds)
    yield Job("sequential-read", "read", MIB, 32, limit_seconds=60, repeats=True)


def _random_read(settings: Settings) -> Iterator[Step]:
    yield Rest(settings.rest_seconds)
    for depth in QUEUE_DEPTHS:
        yield Job(f"randread-qd{depth}", "randread", 4 * KIB, depth, 60, repeats=True)


def _random_write(settings: Settings) -> Iterator[Step]:
    yield Rest(settings.rest_seconds)
    for depth in QUEUE_DEPTHS:
        yield Job(f"randwrite-qd{depth}", "randwrite", 4 * KIB, depth, 60, repeats=True)


def _mixed_consistency(settings: Settings) -> Iterator[Step]:
    yield Rest(settings.rest_seconds)
    yield Job("mixed-consistency", "randrw", 4 * KIB, 1, limit_seconds=3 * 3600)


def _sync_write(settings: Settings) -> Iterator[Step]:
    yield Rest(settings.rest_seconds)
    yield Job("sync-write", "write", 4 * KIB, 1, limit_seconds=60, repeats=True, flushes=True)


def _cache_by_fill(settings: Settings) -> Iterator[Step]:
    yield Discard()
    for start, end in pairwise((*FILL_PERCENTS, 100)):
        yield Rest(settings.rest_seconds)
        yield Job(f"cache-by-fill-{start}", "write", MIB, 32, start_percent=start, end_percent=end)


def _cache_recovery(settings: Settings) -> Iterator[Step]:
    yield Discard()
    yield Rest(settings.rest_seconds)
    yield Job(RECOVERY_START_JOB, "write", MIB, 32, end_percent=50)
    for number, seconds in enumerate(settings.pause_seconds or DEFAULT_PAUSE_SECONDS, start=1):
        name, end = f"cache-recovery-{number}-after-{seconds}s", 50 + 10 * number
        yield Rest(seconds, is_pause=True)
        yield Job(name, "write", MIB, 32, start_percent=end - 10, end_percent=end)


def _verify(settings: Settings) -> Iterator[Step]:
    yield Rest(settings.rest_seconds)
    yield Job(VERIFY_WRITE_JOB, "write", MIB, 32, verifies=True)
    yield Job(VERIFY_READ_JOB, "read", MIB, 32, verifies=True)


# In the suites' order: reads of trimmed flash never touch it, so the fill comes first.
WORKLOADS: dict[str, Workload] = {
    workload.name: workload
    for workload in (
        Workload("sustained-write", "Sustained write", recipe=_sustained_write),
        Workload("sequential-read", "Sequential read", recipe=_sequential_read),
        Workload("random-read", "Random read", recipe=_random_read),
        Workload("random-write", "Random write", recipe=_random_write),
        Workload("mixed-consistency", "Mixed consistency", recipe=_mixed_consistency),
        Workload("sync-write", "Sync write", recipe=_sync_write),
        # A test file cannot trim the drive under it, or set how full that is.
        Workload(
            "cache-by-fill",
            "Cache by fill",
            recipe=_cache_by_fill,
            on_directory=False,
            job_names=_FILL_JOB,
        ),
        Workload(
            "cache-recovery",
            "Cache recovery",
            recipe=_cache_recovery,
            on_directory=False,
            job_names=f"{RECOVERY_START_JOB}|{_PAUSE_JOB}",
        ),
        # A file shows no drive's size, and on a fake drive it would overwrite its neighbours.
        Workload(
            "verify",
            "Verify",
            recipe=_verify,
            on_directory=False,
            job_names=f"{VERIFY_WRITE_JOB}|{VERIFY_READ_JOB}",
        ),
    )
}

SUITES: dict[str, tuple[str, ...]] = {
    "suite": (
        "sustained-write",
        "sequential-read",
        "random-read",
        "random-write",
        "mixed-consistency",
    ),
    "full-suite": tuple(WORKLOADS),
}


def workload_naming(job_name: str) -> Workload | None:
    """The workload that is known by a job of this name."""
    return next((each for each in WORKLOADS.values() if each.names_job(job_name)), None)


def fill_fraction_of(job_name: str) -> float | None:
    """How full the drive was when this part of `cache-by-fill` began."""
    found = re.fullmatch(_FILL_JOB, job_name)
    return int(found[1]) / 100 if found else None


def pause_of(job_name: str) -> tuple[int, int] | None:
    """The number and the seconds of the pause before this part of `cache-recovery`."""
    found = re.fullmatch(_PAUSE_JOB, job_name)
    return (int(found[1]), int(found[2])) if found else None
