"""How far a run has come. The run writes it and the heartbeat thread reads it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from operator import itemgetter

from runs.worker.payloads import Heartbeat
from runs.worker.payloads import Point as Point

MAX_CURVE_POINTS = 300


@dataclass
class Progress:
    """Each step's share of the whole is its planned time; the time left is measured."""

    step: str = "Checking the device"
    planned_seconds: float = 0
    curve: list[Point] = field(default_factory=list)
    fraction: float = 0
    seconds_left: float | None = None
    _step_starts_at: float = 0
    _step_seconds: float = 0

    def begin(self, step: str, planned_seconds: float) -> None:
        self.step = step
        self._step_starts_at += self._step_seconds
        self._step_seconds = planned_seconds
        self.advance(0, None)

    def advance(self, step_fraction: float, step_seconds_left: float | None) -> None:
        done = self._step_starts_at + self._step_seconds * min(step_fraction, 1)
        later = max(self.planned_seconds - self._step_starts_at - self._step_seconds, 0)
        self.fraction = min(done / self.planned_seconds, 1) if self.planned_seconds else 0
        self.seconds_left = None if step_seconds_left is None else max(step_seconds_left, 0) + later

    def heartbeat(self) -> Heartbeat:
        return {
            "step": self.step,
            "fraction": self.fraction,
            "seconds_left": self.seconds_left,
            "curve": thin(self.curve[:], MAX_CURVE_POINTS),
        }


def thin(points: Sequence[Point], limit: int) -> list[Point]:
    """Keep the opening whole, where a cache shows, and after it each stretch's extremes."""
    if len(points) <= limit:
        return list(points)
    opening = limit // 3
    stretches = (limit - opening) // 2
    length = -(-(len(points) - opening) // stretches)
    kept = list(points[:opening])
    for start in range(opening, len(points), length):
        stretch = points[start : start + length]
        kept += sorted({min(stretch, key=itemgetter(1)), max(stretch, key=itemgetter(1))})
    return kept
