"""The benchmarks a host can run. The site names one; it never sends job text."""

import re
from collections.abc import Iterator
from itertools import pairwise

from runs.workloads.rounds import MAX_ROUNDS, ROUND_SECONDS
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
BLOCK_BYTES = tuple(4 * KIB * 2**doublings for doublings in range(12))

STEADY_STATE = "steady-state"
BLOCK_SIZES = "block-sizes"
BLOCK_SIZES_FILL_JOB = "block-sizes-fill"
RECOVERY_START_JOB = "cache-recovery-start"
VERIFY_WRITE_JOB = "verify-write"
VERIFY_READ_JOB = "verify-read"
_FILL_JOB = f"cache-by-fill-({'|'.join(map(str, FILL_PERCENTS))})"
# Up to release 0.2.0, a part had no "rewrite" in its name, and wrote the next tenth of the drive.
_PAUSE_JOB = f"cache-recovery-([1-{MAX_PAUSES}])(-rewrite)?-after-([0-9]{{1,6}})s"
_ROUND_JOB = "steady-state-round-([1-9][0-9]?)"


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
        yield Rest(seconds, is_pause=True)
        # The same addresses again, so that the drive is half full at every pause.
        name = f"cache-recovery-{number}-rewrite-after-{seconds}s"
        yield Job(name, "write", MIB, 32, end_percent=20)


def _verify(settings: Settings) -> Iterator[Step]:
    yield Rest(settings.rest_seconds)
    yield Job(VERIFY_WRITE_JOB, "write", MIB, 32, verifies=True)
    yield Job(VERIFY_READ_JOB, "read", MIB, 32, verifies=True)


def _steady_state(settings: Settings) -> Iterator[Step]:
    yield Discard()
    yield Rest(settings.rest_seconds)
    for number in (1, 2):
        yield Job(f"steady-state-fill-{number}", "write", 128 * KIB, 32)
    for number in range(1, MAX_ROUNDS + 1):
        name = f"steady-state-round-{number}"
        yield Job(name, "randwrite", 4 * KIB, 32, ROUND_SECONDS, repeats=True, is_round=True)


def _block_sizes(settings: Settings) -> Iterator[Step]:
    """At queue depth 1, since the kernel would merge a queue of small blocks into large ones."""
    yield Discard()
    yield Rest(settings.rest_seconds)
    yield Job(BLOCK_SIZES_FILL_JOB, "write", MIB, 32)
    # The fill has used up any cache. Small blocks come last, as they leave time to free it.
    for size in reversed(BLOCK_BYTES):
        name = f"block-sizes-write-{size // KIB}k"
        yield Job(name, "write", size, 1, limit_seconds=30, repeats=True, end_percent=50)
    # Reads go to the half that was not written again, once the cache has passed it on.
    yield Rest(settings.rest_seconds)
    for size in BLOCK_BYTES:
        name = f"block-sizes-read-{size // KIB}k"
        yield Job(name, "read", size, 1, limit_seconds=10, repeats=True, start_percent=50)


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
        # Only a write of the whole drive is sure to use up its cache and its spare flash.
        Workload(
            STEADY_STATE,
            "Steady state",
            recipe=_steady_state,
            on_directory=False,
            job_names=f"steady-state-fill-[12]|{_ROUND_JOB}",
        ),
        Workload(
            BLOCK_SIZES,
            "Block sizes",
            recipe=_block_sizes,
            on_directory=False,
            job_names=f"{BLOCK_SIZES_FILL_JOB}|block-sizes-(read|write)-[0-9]{{1,4}}k",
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
    return (int(found[1]), int(found[3])) if found else None


def began_over_half_full(job_name: str) -> bool:
    """True of a part of `cache-recovery` that did not rewrite, unless it was the first."""
    found = re.fullmatch(_PAUSE_JOB, job_name)
    return bool(found and not found[2] and int(found[1]) > 1)


def round_of(job_name: str) -> int | None:
    """The number of this round of `steady-state`."""
    found = re.fullmatch(_ROUND_JOB, job_name)
    return int(found[1]) if found else None
