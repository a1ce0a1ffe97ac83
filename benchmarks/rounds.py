"""A figure as all its rounds gave it, so that it is told as a median with its range."""

from collections.abc import Callable, Iterable
from math import comb, inf
from statistics import median


class Rounds:
    """Arithmetic goes round by round: two figures of one round were taken under the same load."""

    def __init__(self, values: Iterable[float]) -> None:
        self.values = tuple(values)

    @property
    def median(self) -> float:
        return median(self.values)

    @property
    def median_interval(self) -> tuple[float, float]:
        """Holds the true median at least 95 times in 100, however the rounds are distributed."""
        ordered, count = sorted(self.values), len(self.values)
        # Each round falls below the true median as a coin falls heads.
        for skipped in reversed(range(count // 2)):
            if sum(comb(count, heads) for heads in range(skipped + 1)) <= 0.025 * 2**count:
                return ordered[skipped], ordered[-1 - skipped]
        return -inf, inf

    def __sub__(self, other: "Rounds") -> "Rounds":
        return Rounds(a - b for a, b in zip(self.values, other.values, strict=True))

    def __truediv__(self, other: "Rounds | float") -> "Rounds":
        divisors = other.values if isinstance(other, Rounds) else [other] * len(self.values)
        return Rounds(a / b for a, b in zip(self.values, divisors, strict=True))

    def told(self, number: Callable[[float], str], unit: str) -> str:
        """Such as "1.20 s (1.13 to 1.42)"."""
        low, high = min(self.values), max(self.values)
        return f"{number(self.median)}{unit} ({number(low)} to {number(high)})"
