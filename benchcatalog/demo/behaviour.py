"""How an invented drive answers each step of a workload, second by second."""

from dataclasses import replace

import numpy as np

from benchcatalog.demo.drives import DemoDrive, Stretch
from drives.units import GB, MB
from runs.fio.records import Floats
from runs.workloads.steps import Job

# Timed jobs are cut to this length, which keeps the demo quick to load.
LONGEST_TIMED_SECONDS = 1800
READ_NOISE = 0.01
RANDOM_NOISE = 0.03
FLUSH_NOISE = 0.08
# Beside its noise, a speed wanders to a new level this often, by this share of the noise.
WANDER_SECONDS = 40
WANDER_SHARE = 0.4
LOWEST_SPEED_SHARE = 0.08
SHORTEST_STALL_SECONDS = 2
# Without spare flash, a drive moves this many bytes for each that a small random write brings.
WRITE_AMPLIFICATION = 4
# With each round, this share is left of its lead over the settled speed.
LEAD_KEPT = 0.45
# Its rounds differ by this share of the noise of its slowest stretch.
ROUND_NOISE_SHARE = 0.6


class DriveInUse:
    """It starts empty and rested. `slowdown` multiplies its speed past the first stretch."""

    def __init__(self, drive: DemoDrive, seed: int, slowdown: float) -> None:
        self.drive, self.slowdown = drive, slowdown
        self.generator = np.random.default_rng(seed)
        self.discard()

    def discard(self) -> None:
        self.used_bytes = self.round_count = 0
        self.cache_room_bytes = self._cache_bytes()

    def rest(self, seconds: int) -> None:
        if cache := self.drive.cache:
            room_bytes = self.cache_room_bytes + cache.freed_mb_per_second * MB * seconds
            self.cache_room_bytes = min(room_bytes, self._cache_bytes())

    def run(self, job: Job) -> dict[str, Floats]:
        """The bytes done in each second, by direction."""
        seconds = min(job.limit_seconds or LONGEST_TIMED_SECONDS, LONGEST_TIMED_SECONDS)
        if job.flushes:
            each_seconds = self.drive.flush_milliseconds / 1000 + 1 / self._iops(job, "write")
            return {"write": self._noisy(job.block_bytes / each_seconds, FLUSH_NOISE, seconds)}
        if job.is_round:
            return {"write": self._noisy(self._round_speed(job), RANDOM_NOISE, seconds)}
        if job.pattern == "write" and job.repeats and not self.cache_room_bytes:
            speed = self._in_blocks(job, self._slowest_speed, self.drive.write_iops[0])
            return {"write": self._noisy(speed, RANDOM_NOISE, seconds)}
        if job.pattern == "write":
            speeds = self._write(job)
            return {"write": speeds[:seconds] if job.limit_seconds else speeds}
        if job.pattern == "read":
            speed = self.drive.read_mb_per_second * MB
            if job.queue_depth == 1:
                # Reading ahead makes a read in sequence as quick to start as a write.
                speed = self._in_blocks(job, speed, self.drive.write_iops[0])
            if not job.limit_seconds:
                seconds = int(job.span_bytes(self.drive.capacity_bytes) / speed)
            return {"read": self._noisy(speed, READ_NOISE, seconds)}
        if job.pattern == "randrw":
            pairs_per_second = 1 / (1 / self._iops(job, "read") + 1 / self._iops(job, "write"))
            noise = self.drive.stretches[-1].noise / 2 + READ_NOISE
            speeds = self._noisy(pairs_per_second * job.block_bytes, noise, seconds)
            return {"read": speeds, "write": speeds}
        direction = job.pattern.removeprefix("rand")
        speed = self._iops(job, direction) * job.block_bytes
        return {direction: self._noisy(speed, RANDOM_NOISE, seconds)}

    @property
    def _slowest_speed(self) -> float:
        return self.drive.stretches[-1].mb_per_second * MB * self.slowdown

    def _in_blocks(self, job: Job, best_speed: float, single_iops: float) -> float:
        """Each block takes a fixed time to start, and then its time at the best speed."""
        return job.block_bytes / (1 / single_iops + job.block_bytes / best_speed)

    def _round_speed(self, job: Job) -> float:
        fresh = min(self._iops(job, "write") * job.block_bytes, self._slowest_speed)
        settled = min(fresh, self._slowest_speed / WRITE_AMPLIFICATION)
        speed = settled + (fresh - settled) * LEAD_KEPT**self.round_count
        self.round_count += 1
        noise = ROUND_NOISE_SHARE * self.drive.stretches[-1].noise
        return float(speed * self.generator.lognormal(0, noise))

    def _cache_bytes(self) -> float:
        drive = self.drive
        if not drive.cache:
            return 0
        when_empty, when_full = drive.stretches[0].until_gb or 0, drive.cache.gb_when_full
        return GB * float(
            np.interp(self.used_bytes / drive.capacity_bytes, (0, 1), (when_empty, when_full))
        )

    def _iops(self, job: Job, direction: str) -> float:
        """A deeper queue helps less and less, and no blocks move faster than sequential ones."""
        drive, depth = self.drive, job.queue_depth
        single, most = drive.read_iops if direction == "read" else drive.write_iops
        iops = most * depth / (depth + most / single - 1)
        return min(iops, drive.read_mb_per_second * MB / job.block_bytes)

    def _noisy(self, speed: float, noise: float, seconds: int) -> Floats:
        return np.asarray(speed * self.generator.normal(1, noise, seconds).clip(LOWEST_SPEED_SHARE))

    def _write(self, job: Job) -> Floats:
        """What fits in the cache goes fast, and the rest at the speed of its place on the drive."""
        at_bytes = float(job.offset_bytes(self.drive.capacity_bytes))
        end_bytes = at_bytes + job.span_bytes(self.drive.capacity_bytes)
        first, *later = self.drive.stretches
        if self.drive.cache:
            first = replace(first, until_gb=(at_bytes + self.cache_room_bytes) / GB)
        slowed = [replace(each, mb_per_second=each.mb_per_second * self.slowdown) for each in later]
        self.cache_room_bytes = max(0, self.cache_room_bytes - (end_bytes - at_bytes))
        self.used_bytes = max(self.used_bytes, round(end_bytes))
        # The moments at which each second of each stretch ends, and the bytes done by then.
        seconds: list[Floats] = [np.zeros(1)]
        done: list[Floats] = [np.array([at_bytes])]
        for stretch in (first, *slowed):
            until_gb = np.inf if stretch.until_gb is None else stretch.until_gb
            until_bytes = min(until_gb * GB, end_bytes)
            if (size_bytes := until_bytes - done[-1][-1]) > 0:
                ends, totals = self._stretch(stretch, size_bytes, seconds[-1][-1])
                seconds.append(ends)
                done.append(done[-1][-1] + totals)
        moments = np.concatenate(seconds)
        return np.asarray(np.diff(np.interp(np.arange(moments[-1]), moments, np.concatenate(done))))

    def _stretch(
        self, stretch: Stretch, size_bytes: float, start_seconds: float
    ) -> tuple[Floats, Floats]:
        """Whole seconds of the log's clock, then the moment at which the last byte is written."""
        speed = stretch.mb_per_second * MB
        # Twice the time, and a little more, is enough however the stalls fall.
        count = int(2 * size_bytes / speed) + WANDER_SECONDS
        knots = np.arange(0, count + WANDER_SECONDS, WANDER_SECONDS)
        wander = np.interp(
            np.arange(count), knots, self.generator.normal(0, WANDER_SHARE, len(knots))
        )
        unsteadiness = stretch.noise * (self.generator.normal(0, 1, count) + wander)
        speeds = speed * (1 + unsteadiness).clip(LOWEST_SPEED_SHARE)
        self._add_stalls(speeds, stretch)
        ends = int(start_seconds) + np.arange(1.0, count + 1)
        totals = np.cumsum(speeds * np.diff(ends, prepend=start_seconds))
        last = totals.searchsorted(size_bytes)
        ends[last] -= (totals[last] - size_bytes) / speeds[last]
        totals[last] = size_bytes
        return ends[: last + 1], totals[: last + 1]

    def _add_stalls(self, speeds: Floats, stretch: Stretch) -> None:
        if not stretch.stall_every_seconds:
            return
        longest, count = stretch.longest_stall_seconds, len(speeds) // stretch.stall_every_seconds
        starts = self.generator.integers(SHORTEST_STALL_SECONDS + 1, len(speeds), count)
        lengths = self.generator.integers(SHORTEST_STALL_SECONDS, longest + 1, count)
        for start, length in zip(starts, lengths, strict=True):
            # Stalls that touched would make one that is longer than the longest.
            if speeds[start - 1 : start + longest + 1].all():
                speeds[start : start + length] = 0
