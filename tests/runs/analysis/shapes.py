"""Seeded variants of the shapes that drives' curves take, each with its known answer."""

from dataclasses import dataclass

import numpy as np

from tests.logs import LOG_NAME, MB, analyse, bandwidth_log, codes

TICK_SECONDS = 0.05


@dataclass
class Shape:
    """A pair is an inclusive range. `waves` is None where either answer is right."""

    mb_per_second: np.ndarray
    cliff_seconds: tuple[float, float] | None = None
    burst: float | None = None
    fall: float | None = None
    most_phases: int | None = None
    waves: bool | None = False
    # A cliff is right too, if it comes with the warning.
    may_warn_instead: bool = False


def spread(rng, low, high):
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def ticks(seconds):
    return np.arange(0, seconds, TICK_SECONDS)


def around(seconds):
    slack = max(1.5, 0.03 * seconds)
    return seconds - slack, seconds + slack


def stall_in_the_cache(rng):
    fast, cache, ratio = spread(rng, 150, 6000), rng.uniform(20, 200), rng.uniform(0.08, 0.5)
    at, stall = cache * rng.uniform(0.15, 0.8), rng.uniform(3, 15)
    t = ticks(cache + stall + spread(rng, 200, 2000))
    speeds = np.where(t < cache + stall, fast, fast * ratio) * ((t < at) | (t > at + stall))
    return Shape(speeds, around(cache + stall), fast, 1 - ratio)


def freeze_at_the_cliff(rng):
    fast, cache, ratio = spread(rng, 150, 6000), rng.uniform(8, 200), rng.uniform(0.08, 0.5)
    stall, t = rng.uniform(3, 40), ticks(cache + spread(rng, 300, 2000))
    speeds = np.where(t < cache, fast, fast * ratio * (t > cache + stall))
    return Shape(speeds, (cache - 1.5, cache + stall + 1.5), fast)


def slow_fall(rng):
    fast, cache, ratio = spread(rng, 150, 6000), spread(rng, 10, 300), rng.uniform(0.08, 0.55)
    fall, t = rng.uniform(6, 60), ticks(cache + spread(rng, 400, 3000))
    way = np.clip((t - cache) / fall, 0, 1)
    left = [1 - way, (1 + np.cos(np.pi * way)) / 2, (ratio**way - ratio) / (1 - ratio)]
    speeds = fast * (ratio + (1 - ratio) * left[rng.integers(3)])
    return Shape(speeds, (cache, cache + fall), fast, 1 - ratio, most_phases=2)


def short_middle_step(rng):
    fast, cache, middle = spread(rng, 500, 6000), rng.uniform(10, 100), rng.uniform(12, 80)
    ratio, t = rng.uniform(0.3, 0.55), ticks(spread(rng, 500, 3000))
    last = ratio * rng.uniform(0.15, 0.6)
    speeds = fast * np.select([t < cache, t < cache + middle], [1, ratio], last)
    return Shape(speeds, around(cache), fast, 1 - ratio)


def hard_drive_in_waves(rng):
    low, period, share = spread(rng, 50, 150), spread(rng, 40, 600), rng.uniform(0.12, 0.6)
    t = ticks(period * rng.uniform(3.7, 12))
    into = (t / period + rng.choice([0, rng.random()])) % 1 / share
    crest = [into < 1, np.sin(np.pi * into.clip(0, 1)) ** 2, np.sin(np.pi * into.clip(0, 1))]
    decline = 1 - rng.uniform(0, 0.15) * t / t[-1]
    speeds = low * decline * (1 + rng.uniform(0.5, 1.4) * crest[rng.integers(3)])
    return Shape(speeds, waves=None, may_warn_instead=True)


def cache_that_refills(rng):
    fast, crest, ratio = spread(rng, 400, 7000), spread(rng, 4, 60), rng.uniform(0.1, 0.5)
    period = crest * rng.uniform(4, 10)
    t = ticks(period * rng.uniform(4, 14))
    speeds = np.where(t % period < crest, fast, fast * ratio)
    return Shape(speeds, around(crest), fast, waves=True)


def cliff_then_short_waves(rng):
    fast, cache, ratio = spread(rng, 300, 7000), rng.uniform(30, 300), rng.uniform(0.08, 0.45)
    crest = cache * rng.uniform(0.03, 0.3)
    period = crest * rng.uniform(4, 20)
    t = ticks(cache + max(400, period * rng.uniform(3, 8)))
    up = (t < cache) | ((t - cache) % period > period - crest)
    return Shape(np.where(up, fast, fast * ratio), around(cache), fast)


def folds_then_recovers(rng):
    fast, cache, ratio = spread(rng, 2000, 12_000), rng.uniform(15, 100), rng.uniform(0.35, 0.57)
    ends = cache + np.cumsum([0, *rng.uniform(80, 400, 3)])
    t = ticks(ends[-1])
    speeds = fast * np.array([1, ratio, ratio * rng.uniform(0.3, 0.6), ratio])[ends.searchsorted(t)]
    return Shape(speeds, around(cache), fast, 1 - ratio, most_phases=4)


def slow_decline(rng):
    t = ticks(spread(rng, 60, 6000))
    return Shape(spread(rng, 80, 280) * (1 - rng.uniform(0.3, 0.55) * t / t[-1]))


def bad_patch(rng):
    t = ticks(spread(rng, 1000, 5000))
    at, patch = t[-1] * rng.uniform(0.1, 0.8), t[-1] * rng.uniform(0.005, 0.05)
    slowed = np.where((t > at) & (t < at + patch), rng.uniform(0.1, 0.5), 1)
    return Shape(spread(rng, 120, 280) * (1 - rng.uniform(0.1, 0.3) * t / t[-1]) * slowed)


def one_freeze(rng):
    t = ticks(spread(rng, 250, 2000))
    at, stall = t[-1] * rng.uniform(0.1, 0.6), rng.uniform(3, 55)
    return Shape(spread(rng, 100, 3000) * ((t < at) | (t > at + stall)))


SHAPES = [
    stall_in_the_cache,
    freeze_at_the_cliff,
    slow_fall,
    short_middle_step,
    hard_drive_in_waves,
    cache_that_refills,
    cliff_then_short_waves,
    folds_then_recovers,
    slow_decline,
    bad_patch,
    one_freeze,
]


def logged(make, seed, most_noise=0.08):
    """The shape, and its figures from a noisy log of it."""
    rng = np.random.default_rng(seed)
    shape, window_ms = make(rng), int(rng.choice([250, 500, 1000, 1000]))
    per_window = round(window_ms / 1000 / TICK_SECONDS)
    whole = len(shape.mb_per_second) // per_window * per_window
    speeds = shape.mb_per_second[:whole].reshape(-1, per_window).mean(axis=1)
    noise = rng.normal(1, rng.uniform(0.005, most_noise), len(speeds)).clip(0.05)
    if shape.burst:
        shape.burst *= noise[: round(shape.cliff_seconds[0] * 1000 / window_ms) + 1].mean()
    return shape, analyse({LOG_NAME: bandwidth_log(speeds * noise, window_ms)})[0]


def faults(shape, figures):
    curve, warned = figures["curve"], "waves" in codes(figures["warnings"])
    cliff = curve["cliff"]
    if shape.cliff_seconds is None:
        return ["a false cliff"] if cliff and not (warned and shape.may_warn_instead) else []
    if not cliff:
        return ["no cliff"]
    low, high = shape.cliff_seconds
    checks = {
        "the cliff's place": low <= cliff["at_seconds"] <= high,
        "the burst": abs(curve["burst_bytes_per_second"] / MB / shape.burst - 1) <= 0.05,
        "the fall": shape.fall is None or abs(cliff["fall_fraction"] - shape.fall) <= 0.05,
        "the phases": len(curve["phases"]) <= (shape.most_phases or len(curve["phases"])),
        "the warning": shape.waves in (None, warned),
    }
    return [name for name, right in checks.items() if not right]
