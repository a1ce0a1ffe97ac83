"""When rounds of random writes are steady, after the rule of SNIA's performance test."""

from collections.abc import Sequence
from statistics import fmean, linear_regression

MAX_ROUNDS = 25
ROUND_SECONDS = 60
# The rule looks at this many of the last rounds.
WINDOW_ROUNDS = 5
# Both are shares of the window's mean.
MAX_RANGE = 0.2
MAX_DRIFT = 0.1


def is_steady(round_iops: Sequence[float]) -> bool:
    """The last rounds lie close together, and the line that fits them best is nearly level."""
    window = round_iops[-WINDOW_ROUNDS:]
    if len(window) < WINDOW_ROUNDS or not (mean := fmean(window)):
        return False
    drift = linear_regression(range(WINDOW_ROUNDS), window).slope * (WINDOW_ROUNDS - 1)
    return max(window) - min(window) <= MAX_RANGE * mean and abs(drift) <= MAX_DRIFT * mean
