"""An owner's sequential write, held against the catalog's for the same model."""

from enum import StrEnum
from typing import TypedDict

import numpy as np

from drives.units import format_bytes, format_speed
from runs.analysis.descriptions import TOOL_NAMES
from runs.analysis.figures import (
    Cause,
    CurveFigures,
    MeasurementFigures,
    as_hard_drive,
    cache_bytes,
    faults_of,
    has_warning,
    left_cache,
    main_direction,
    moved_bytes,
    phases_past_cliff,
)
from runs.analysis.rules.evidence import RANKED_TEST
from runs.analysis.rules.ranking import MIN_BLOCK_BYTES, is_only_short
from runs.fio.warnings import WarningCode

# A file system and another computer cost some speed, so a smaller gap says little about the drive.
MUCH_SLOWER = 0.7
MUCH_SMALLER_CACHE = 0.5
SHORTEST_SECONDS = 5
# Above SATA's speed, a drive needs several writes in flight to show its best.
FAST_BYTES_PER_SECOND = 600e6


class Outcome(StrEnum):
    AS_MEASURED = "as_measured"
    MUCH_SLOWER = "much_slower"
    NOT_COMPARABLE = "not_comparable"


class Judgement(TypedDict):
    outcome: str
    sentence: str


def against_catalog(
    own: MeasurementFigures | None, published: MeasurementFigures | None
) -> Judgement:
    """Both are sequential writes. The owner's may be short, and may have no curve."""
    if not published or not (theirs := as_hard_drive(published)["curve"]):
        return not_comparable("the catalog has no sustained write of this model")
    if own and has_warning(own, WarningCode.BURST_ONLY):
        return _burst_beside(own, theirs)
    if not own or not is_fair_write(own):
        return not_comparable("yours is not a plain, direct, sequential write of large blocks")
    totals, ours = main_direction(own), as_hard_drive(own)["curve"]
    if own["tool"] != published["tool"]:
        return _of_unlike_tools(own, published["tool"], theirs)
    if (totals["seconds"] or 0) < SHORTEST_SECONDS:
        return not_comparable(f"your write lasted under {SHORTEST_SECONDS} s")
    if ours and ours["cliff"] and not left_cache(ours):
        return not_comparable("heat slowed your drive, so cool it and measure again")
    if theirs["cliff"] and not left_cache(theirs):
        return not_comparable("heat slowed the drive in the catalog's run")
    if ours and ours["cliff"]:
        return _past_the_cliff(ours, theirs)
    if own["workload"]["ramp"] or published["workload"]["ramp"]:
        return not_comparable("the start of one write was not recorded, and yours shows no cliff")
    return _without_a_cliff(own, theirs)


def _without_a_cliff(own: MeasurementFigures, theirs: CurveFigures) -> Judgement:
    workload, speed = own["workload"], main_direction(own)["bytes_per_second"]
    judgement = _from_the_start(moved_bytes(own), speed, theirs)
    # As in a check on Windows, macOS or exFAT.
    one_at_a_time = workload["queue_depth"] == 1 and (workload["jobs"] or 1) == 1
    is_slower = judgement["outcome"] == Outcome.MUCH_SLOWER
    if is_slower and one_at_a_time and speed > FAST_BYTES_PER_SECOND:
        return not_comparable("yours was sent one write at a time, which holds back a fast drive")
    return judgement


def not_comparable(why: str) -> Judgement:
    return _judgement(Outcome.NOT_COMPARABLE, f"The two cannot be compared: {why}.")


def is_fair_write(figures: MeasurementFigures) -> bool:
    """Whether its speed is the drive's own, as far as the write went."""
    workload = figures["workload"]
    return (
        figures["test"] == RANKED_TEST
        and not workload["writes_zeros"]
        and (workload["block_bytes"] or MIN_BLOCK_BYTES) >= MIN_BLOCK_BYTES
        and all(map(is_only_short, faults_of(figures)))
    )


def _burst_beside(own: MeasurementFigures, theirs: CurveFigures) -> Judgement:
    """A burst is no verdict on the owner's drive, but the catalog knows what comes after it."""
    speed = main_direction(own)["bytes_per_second"]
    sustained, burst = theirs["sustained_bytes_per_second"], format_speed(speed)
    if not theirs["cliff"]:
        sentence = (
            f"Your {burst} is a burst of a few seconds; this model showed no cliff in the "
            f"catalog's long write, and kept up {format_speed(sustained)}."
        )
    elif speed <= sustained:
        sentence = (
            f"Your {burst} is a burst of a few seconds, yet this model keeps up "
            f"{format_speed(sustained)} even past its cliff. "
            "A slow link or a full drive can do that."
        )
    else:
        after = f", after {format_bytes(size)}" if (size := cache_bytes(theirs)) else ""
        what = "the cache" if theirs["cliff"]["cause"] == Cause.CACHE else "a burst"
        sentence = (
            f"Your {burst} is {what}; this model then falls to {format_speed(sustained)}{after}."
        )
    return _judgement(Outcome.NOT_COMPARABLE, sentence)


def _of_unlike_tools(own: MeasurementFigures, their_tool: str, theirs: CurveFigures) -> Judgement:
    curve = as_hard_drive(own)["curve"]
    if curve and curve["cliff"]:
        ours = f"{format_speed(curve['sustained_bytes_per_second'])} past its cliff"
    else:
        ours = f"{format_speed(main_direction(own)['bytes_per_second'])} on average"
    sentence = (
        f"Yours writes {ours} with {TOOL_NAMES[own['tool']]}, and the catalog's sustains "
        f"{format_speed(theirs['sustained_bytes_per_second'])} with {TOOL_NAMES[their_tool]}. "
        "Unlike tools give unlike figures, so this is no verdict on your drive."
    )
    return _judgement(Outcome.NOT_COMPARABLE, sentence)


def _past_the_cliff(ours: CurveFigures, theirs: CurveFigures) -> Judgement:
    """The catalog's long run may hold a second fall, so its first stretch counts as well."""
    speed = ours["sustained_bytes_per_second"]
    # A drive may freeze at its cliff and write next to nothing more.
    slow_bytes = max(ours["phases"][-1]["end_bytes"] - _slow_from_bytes(ours), MIN_BLOCK_BYTES)
    start_bytes = _slow_from_bytes(theirs)
    early_speed = slow_bytes / _seconds_between(theirs, start_bytes, start_bytes + slow_bytes)
    nearest = min(
        theirs["sustained_bytes_per_second"], early_speed, key=lambda each: abs(each - speed)
    )
    judgement = _by_speed(speed, nearest, "past its cliff")
    our_cache, their_cache = cache_bytes(ours), cache_bytes(theirs)
    if our_cache and their_cache and our_cache < MUCH_SMALLER_CACHE * their_cache:
        judgement["sentence"] += (
            f" It fell after {format_bytes(our_cache)}, not "
            f"{format_bytes(their_cache)}; many caches shrink as the drive fills."
        )
    return judgement


def _from_the_start(written_bytes: int, speed: float, theirs: CurveFigures) -> Judgement:
    """With no cliff to go by, the same bytes of both runs are compared."""
    seconds = _seconds_between(theirs, 0, written_bytes)
    their_speed = written_bytes / seconds
    mostly_cache = theirs["cliff"] and theirs["cliff"]["at_seconds"] > seconds / 2
    if mostly_cache and speed >= MUCH_SLOWER * their_speed:
        return not_comparable(
            f"your write of {format_bytes(written_bytes)} may never have left the cache, "
            f"as the catalog's run fell only after {format_bytes(_slow_from_bytes(theirs))}"
        )
    return _by_speed(speed, their_speed, f"over the first {format_bytes(written_bytes)}")


def _by_speed(speed: float, their_speed: float, stretch: str) -> Judgement:
    figures = (
        f"yours writes {format_speed(speed)} {stretch}, "
        f"and the catalog's {format_speed(their_speed)}"
    )
    if speed < MUCH_SLOWER * their_speed:
        sentence = (
            f"Your drive is much slower, which may mean other parts or a fuller drive: {figures}."
        )
        return _judgement(Outcome.MUCH_SLOWER, sentence)
    if their_speed < MUCH_SLOWER * speed:
        return not_comparable(f"{figures}. So much faster may mean other parts, or another cache")
    return _judgement(Outcome.AS_MEASURED, f"Your drive is as measured: {figures}.")


def _slow_from_bytes(curve: CurveFigures) -> int:
    return phases_past_cliff(curve)[0]["start_bytes"]


def _seconds_between(curve: CurveFigures, start_bytes: int, end_bytes: int) -> float:
    """Past the end of the run, its last phase goes on."""
    phases, last = curve["phases"], curve["phases"][-1]
    done_bytes = [0, *(phase["end_bytes"] for phase in phases), last["end_bytes"] + end_bytes]
    seconds = [0, *(phase["end_seconds"] for phase in phases)]
    seconds.append(last["end_seconds"] + end_bytes / max(last["bytes_per_second"], 1))
    start, end = np.interp((start_bytes, end_bytes), done_bytes, seconds)
    return float(end - start)


def _judgement(outcome: Outcome, sentence: str) -> Judgement:
    return Judgement(outcome=outcome.value, sentence=sentence)
