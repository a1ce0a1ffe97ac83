"""Names of release 0.1.0 that the site no longer uses, on top of what replaced them."""

from collections.abc import Sequence

from drives.models import Drive
from runs.models import Measurement, Standing
from runs.rankings.like_for_like import published_results

TESTS_BY_PATTERN = {
    "read": "sequential-read",
    "randread": "random-read",
    "randwrite": "random-write",
    "randrw": "mixed-consistency",
}
OTHER_PATTERNS = tuple(TESTS_BY_PATTERN)


def disagreeing_speeds(drive: Drive) -> tuple[float, float] | None:
    if not (standing := Standing.objects.get(drive=drive)).runs_disagree:
        return None
    return standing.slowest_run_bytes_per_second or 0, standing.fastest_run_bytes_per_second or 0


def other_tests(drives: Sequence[Drive]) -> dict[tuple[int, str], list[Measurement]]:
    return {
        (drive_id, pattern): results[test]
        for drive_id, results in published_results([drive.pk for drive in drives]).items()
        for pattern, test in TESTS_BY_PATTERN.items()
        if test in results
    }
