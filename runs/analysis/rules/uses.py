"""What a drive is good for: a rating of each use, with the figure and threshold behind it."""

from enum import StrEnum
from itertools import pairwise
from typing import NamedTuple, Self, TypedDict

from drives.units import MB, format_seconds, format_speed
from runs.analysis.figures import CurveFigures, MeasurementFigures, phases_past_cliff
from runs.workloads.steps import KIB

GIGABIT_BYTES_PER_SECOND = 118 * MB
ETHERNET_2_5_BYTES_PER_SECOND = 294 * MB
ETHERNET_10_BYTES_PER_SECOND = 1177 * MB
LONGEST_GOOD_STALL_SECONDS = 2
NEVER_LEFT_CACHE = "The write may never have left the cache, so its speed is not rated."


class Rating(StrEnum):
    GOOD = "good"
    FAIR = "fair"
    POOR = "poor"
    NOT_MEASURED = "not_measured"


class Unit(StrEnum):
    BYTES_PER_SECOND = "bytes_per_second"
    SECONDS = "seconds"


class Rule(NamedTuple):
    title: str
    unit: Unit
    good: float
    fair: float
    minds_stalls: bool = False


# Our judgement, but for the 10 ms of databases, which is from etcd's FAQ.
RULES = {
    "big_copies": Rule("Big copies", Unit.BYTES_PER_SECOND, 400 * MB, 100 * MB, minds_stalls=True),
    "network_storage": Rule(
        "Network storage",
        Unit.BYTES_PER_SECOND,
        ETHERNET_2_5_BYTES_PER_SECOND,
        GIGABIT_BYTES_PER_SECOND,
    ),
    "databases": Rule("Databases, VMs and ZFS logs", Unit.SECONDS, 0.001, 0.010),
    "system_disk": Rule("System disk", Unit.SECONDS, 0.001, 0.003, minds_stalls=True),
}
# A system disk must write fast enough as well, and gets the worse of its two ratings.
SYSTEM_DISK_WRITES = Rule(
    "System disk", Unit.BYTES_PER_SECOND, 100 * MB, 20 * MB, minds_stalls=True
)
WORST_FIRST = (Rating.POOR, Rating.NOT_MEASURED, Rating.FAIR, Rating.GOOD)


class Use(TypedDict):
    """`threshold` is the one for good if that was met or nothing is rated, or else for fair."""

    title: str
    rating: str
    figure: float | None
    threshold: float
    unit: str
    sentence: str


class Uses(TypedDict):
    big_copies: Use
    network_storage: Use
    databases: Use
    system_disk: Use


class LongWrite(NamedTuple):
    """What a sequential write shows of the speed that a drive keeps up."""

    bytes_per_second: float
    # None if the write could not show its stalls.
    longest_stall_seconds: float | None
    # The write may never have left the cache.
    is_upper_bound: bool = False

    @classmethod
    def of(cls, curve: CurveFigures) -> Self:
        """A drive that falls again after its cliff keeps up only the speed that it falls to."""
        phases = phases_past_cliff(curve) if curve["cliff"] else []
        speeds = [phase["bytes_per_second"] for phase in phases]
        further_falls = [after for before, after in pairwise(speeds) if after < before]
        slowest = min([curve["sustained_bytes_per_second"], *further_falls])
        return cls(slowest, curve["longest_stall_seconds"])

    @classmethod
    def at_most(cls, bytes_per_second: float | None) -> Self | None:
        return None if bytes_per_second is None else cls(bytes_per_second, None, True)


def rate_uses(
    *,
    write: LongWrite | None = None,
    sync_p99_seconds: float | None = None,
    random_read_seconds: float | None = None,
) -> Uses:
    """Random reads are the mean latency at queue depth 1."""
    return Uses(
        big_copies=_by_write(RULES["big_copies"], write),
        network_storage=_network_use(write),
        databases=_by_latency(
            RULES["databases"],
            sync_p99_seconds,
            "99% of small writes are safe within {}",
            "sync write",
        ),
        system_disk=_system_disk_use(write, random_read_seconds),
    )


def _by_latency(rule: Rule, seconds: float | None, finding: str, test: str) -> Use:
    if seconds is None:
        return _use(rule, Rating.NOT_MEASURED, None, f"No {test} has been measured.")
    rating = _rating(rule, seconds)
    sentence = f"{finding.format(format_seconds(seconds))}{_thresholds_in_words(rule, rating)}."
    return _use(rule, rating, seconds, sentence)


def _by_write(rule: Rule, write: LongWrite | None) -> Use:
    if write is None:
        return _use(rule, Rating.NOT_MEASURED, None, "No sustained write has been measured.")
    speed = write.bytes_per_second
    rating = _rating(rule, speed)
    if write.is_upper_bound and rating is not Rating.POOR:
        return _use(rule, Rating.NOT_MEASURED, None, NEVER_LEFT_CACHE)
    judgement = _thresholds_in_words(rule, rating)
    if rating is Rating.GOOD and rule.minds_stalls:
        rating, judgement = _after_stalls(judgement, write.longest_stall_seconds)
    return _use(rule, rating, speed, f"{_sustains(write)}{judgement}.")


def _system_disk_use(write: LongWrite | None, read_seconds: float | None) -> Use:
    rule, finding = RULES["system_disk"], "A random read takes {} on average"
    reads = _by_latency(rule, read_seconds, finding, "random read at queue depth 1")
    writes = _by_write(SYSTEM_DISK_WRITES, write)
    rating = min(Rating(reads["rating"]), Rating(writes["rating"]), key=WORST_FIRST.index)
    if read_seconds is None and rating is not Rating.POOR:
        return reads
    if read_seconds is None:
        return _use(rule, rating, None, writes["sentence"])
    if writes["figure"] is None and rating is not Rating.POOR:
        shown = f"{finding.format(format_seconds(read_seconds))}, which is {reads['rating']}"
        return _use(rule, rating, read_seconds, f"{shown}. A rating needs a sustained write too.")
    said = [reads["sentence"], *([writes["sentence"]] if writes["figure"] is not None else [])]
    return _use(rule, rating, read_seconds, " ".join(said))


def _use(rule: Rule, rating: Rating, figure: float | None, sentence: str) -> Use:
    return Use(
        title=rule.title,
        rating=rating.value,
        figure=figure,
        threshold=rule.fair if rating in (Rating.FAIR, Rating.POOR) else rule.good,
        unit=rule.unit.value,
        sentence=sentence,
    )


def _sustains(write: LongWrite) -> str:
    bound = "at most " if write.is_upper_bound else ""
    return f"Sustains {bound}{format_speed(write.bytes_per_second)}"


def _rating(rule: Rule, figure: float) -> Rating:
    for rating, threshold in ((Rating.GOOD, rule.good), (Rating.FAIR, rule.fair)):
        if figure <= threshold if rule.unit is Unit.SECONDS else figure >= threshold:
            return rating
    return Rating.POOR


def _thresholds_in_words(rule: Rule, rating: Rating) -> str:
    or_better = "or less" if rule.unit is Unit.SECONDS else "or more"
    good, fair = (f"{_in_words(rule, each)} {or_better}" for each in (rule.good, rule.fair))
    return f"; good is {good}" if rating is Rating.GOOD else f"; fair is {fair}, good {good}"


def _after_stalls(judgement: str, stall_seconds: float | None) -> tuple[Rating, str]:
    """A figure that is good by itself stays so only if the drive is known not to freeze."""
    limit = f"no stall over {LONGEST_GOOD_STALL_SECONDS} s"
    if stall_seconds is None:
        return Rating.FAIR, f", but its test could not show stalls; good needs {limit}"
    if stall_seconds > LONGEST_GOOD_STALL_SECONDS:
        freeze = format_seconds(stall_seconds)
        return Rating.FAIR, f", but writing froze for {freeze}; good needs {limit}"
    return Rating.GOOD, f"{judgement}, with {limit}"


def _network_use(write: LongWrite | None) -> Use:
    use = _by_write(RULES["network_storage"], write)
    if not write or (speed := use["figure"]) is None:
        return use
    gigabit = f"gigabit Ethernet ({format_speed(GIGABIT_BYTES_PER_SECOND)})"
    middle = f"2.5 GbE ({format_speed(ETHERNET_2_5_BYTES_PER_SECOND)})"
    fastest = f"10 GbE ({format_speed(ETHERNET_10_BYTES_PER_SECOND)})"
    if speed >= ETHERNET_10_BYTES_PER_SECOND:
        reach = f"enough for {middle} and {fastest} too"
    elif speed >= ETHERNET_2_5_BYTES_PER_SECOND:
        reach = f"enough for {middle} but not {fastest}"
    elif speed >= GIGABIT_BYTES_PER_SECOND:
        reach = f"enough for {gigabit} but not {middle}"
    else:
        reach = f"too slow for {gigabit}"
    use["sentence"] = f"{_sustains(write)}, {reach}."
    return use


def _in_words(rule: Rule, figure: float) -> str:
    return format_seconds(figure) if rule.unit is Unit.SECONDS else format_speed(figure)


def is_small_sync_write(figures: MeasurementFigures) -> bool:
    """The thresholds for databases are for a page or less, as in etcd's test of 2,300 bytes."""
    return (
        figures["test"] == "sync-write" and 0 < (figures["workload"]["block_bytes"] or 0) <= 4 * KIB
    )
