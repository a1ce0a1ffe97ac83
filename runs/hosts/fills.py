"""What a host's earlier runs show of how full a disk was, where its worker did not say.

Workers up to release 0.2.0 forgot a TRIM if they were killed during the fill after it.
"""

from typing import Any

from django.db.models import QuerySet

# A migration uses this module, so it names no model and only columns of release 0.2.0.
COLUMNS = (
    *("id", "host", "device", "device_identity", "device_size_bytes", "device__supports_trim"),
    *("workload", "pause_seconds", "state", "outcome", "target", "trimmed", "filled_first"),
    "progress__step",
)
TRIMMING = ("sustained-write", "cache-by-fill", "cache-recovery", "steady-state", "block-sizes")
FILLING = (*TRIMMING, "verify")
# True only of those workers: now `cache-recovery` leaves the disk half full.
PAUSES_THAT_FILL = 5


def unfilled_run_ids(runs: QuerySet[Any]) -> list[int]:
    """Those that do not say if the disk was full, but follow a TRIM and no whole fill."""
    started = runs.filter(device__kind="disk", heartbeat_at__isnull=False)
    is_unfilled: dict[object, bool] = {}
    found = []
    # A host takes its runs in the order of their ids.
    for run in started.order_by("id").values(*COLUMNS):
        disk = run["host"], run["device_identity"] or run["device"], run["device_size_bytes"]
        if run["filled_first"] is not None:
            is_unfilled[disk] = not run["filled_first"]
        elif run["workload"] not in FILLING and run["target"] and is_unfilled.get(disk):
            found.append(run["id"])
        if _filled(run):
            is_unfilled[disk] = False
        elif _trimmed(run):
            is_unfilled[disk] = True
    return found


def ends_unfilled(runs: QuerySet[Any]) -> bool:
    """Whether a disk's runs leave it trimmed and not filled since."""
    newest_first = runs.filter(heartbeat_at__isnull=False).order_by("-id").values(*COLUMNS)
    last = next((run for run in newest_first if _filled(run) or _trimmed(run)), None)
    return last is not None and (last["workload"] == "cache-recovery" or not _filled(last))


def _filled(run: dict[str, Any]) -> bool:
    if run["workload"] == "cache-recovery" and len(run["pause_seconds"] or ()) < PAUSES_THAT_FILL:
        return False
    return run["workload"] in FILLING and run["outcome"] == "done"


def _trimmed(run: dict[str, Any]) -> bool:
    if run["trimmed"] is not None:
        return bool(run["trimmed"])
    if run["workload"] not in TRIMMING or not run["device__supports_trim"]:
        return False
    if run["outcome"]:
        # It was stopped in the TRIM. A run that failed before that was refused.
        return bool(run["outcome"] == "cancelled" and run["target"])
    # Its worker died, and the TRIM is the first step. Only a cancel can have come before that.
    return run["state"] != "cancelled" or run["progress__step"] is not None
