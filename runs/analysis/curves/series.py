"""A curve reduced for storing and drawing. Each stretch keeps its mean, its low and its high."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from runs.analysis.curves.latency import latency_of_bytes
from runs.fio.records import Floats, Integers, Trace

OPENING_SECONDS = 400
STORED_OPENING_POINTS = 1600
STORED_POINTS = 1200
STORED_TYPE = np.dtype("<f8")


def steps_of(totals: Floats) -> Floats:
    """Each total less the one before it, from zero."""
    return np.diff(totals, prepend=0.0)


@dataclass(frozen=True)
class Series:
    """Stretch i ends at `seconds[i]`, when `done_bytes[i]` were done. Unknown latency is NaN."""

    seconds: Floats
    done_bytes: Floats
    low_bytes_per_second: Floats
    high_bytes_per_second: Floats
    latency_seconds: Floats
    high_latency_seconds: Floats

    @classmethod
    def from_trace(cls, trace: Trace, change_points_seconds: list[float]) -> "Series":
        speeds = np.diff(trace.bytes) / np.diff(trace.seconds)
        # Late bins can be wider than a stall, which must not vanish in them.
        lows = speeds.copy()
        lows[trace.seconds[1:-1].searchsorted(trace.stalls.mean(axis=1))] = 0
        latency = np.where(speeds > 0, latency_of_bytes(trace), np.nan)
        full = cls(trace.seconds[1:], trace.bytes[1:], lows, speeds, latency, latency)
        if len(speeds) <= STORED_POINTS:
            return full
        opening = np.linspace(0, OPENING_SECONDS, STORED_OPENING_POINTS + 1)
        return full._merged_at(
            np.concatenate((opening, full._marks(STORED_POINTS), change_points_seconds))
        )

    @classmethod
    def from_blob(cls, blob: bytes | memoryview) -> Self:
        return cls(*np.frombuffer(blob, dtype=STORED_TYPE).reshape(6, -1))

    def to_blob(self) -> bytes:
        return np.array(self._columns(), dtype=STORED_TYPE).tobytes()

    @property
    def bytes_per_second(self) -> Floats:
        return steps_of(self.done_bytes) / steps_of(self.seconds)

    def until(self, seconds: float) -> "Series":
        count = max(1, int(self.seconds.searchsorted(seconds, side="right")))
        return Series(*(column[:count] for column in self._columns()))

    def reduced(self, points: int) -> "Series":
        return self if len(self.seconds) <= points else self._merged_at(self._marks(points))

    def averaged_between(
        self, marks_seconds: Floats, change_points_seconds: list[float]
    ) -> "Series":
        """Stretches that end at the marks, and short ones around each change to keep it sharp."""
        changes = self.seconds.searchsorted(change_points_seconds)
        around = np.concatenate((changes - 2, changes - 1, changes, changes + 1)).clip(
            0, len(self.seconds) - 1
        )
        return self._merged_at(np.concatenate((marks_seconds, self.seconds[around])))

    def _marks(self, points: int) -> Floats:
        """A third of the marks crowd towards the start, where a small cache would be."""
        early = np.geomspace(self.seconds[0], self.seconds[-1], points // 3, endpoint=False)
        return np.concatenate(
            (early, np.linspace(0, self.seconds[-1], points - len(early) + 1)[1:])
        )

    def _merged_at(self, marks_seconds: Floats) -> "Series":
        last = len(self.seconds) - 1
        ends: Integers = np.unique(
            np.append(self.seconds.searchsorted(marks_seconds), last).clip(0, last)
        )
        starts = np.append(0, ends[:-1] + 1)
        known = ~np.isnan(self.latency_seconds)
        weights = steps_of(self.done_bytes) * known
        weighted = np.add.reduceat(np.where(known, self.latency_seconds, 0) * weights, starts)
        total_weights = np.add.reduceat(weights, starts)
        return Series(
            self.seconds[ends],
            self.done_bytes[ends],
            np.minimum.reduceat(self.low_bytes_per_second, starts),
            np.maximum.reduceat(self.high_bytes_per_second, starts),
            weighted / np.where(total_weights > 0, total_weights, np.nan),
            np.fmax.reduceat(self.high_latency_seconds, starts),
        )

    def _columns(self) -> list[Floats]:
        return list(vars(self).values())
