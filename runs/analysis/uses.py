"""What a drive is good for: a rating of each use, with the figure and threshold behind it."""

from enum import StrEnum
from typing import NamedTuple, TypedDict

from drives.units import MB, format_seconds, format_speed

GIGABIT_BYTES_PER_SECOND = 118 * MB
ETHERNET_2_5_BYTES_PER_SECOND = 294 * MB
ETHERNET_10_BYTES_PER_SECOND = 1177 * MB
LONGEST_GOOD_STALL_SECONDS = 2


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


# Our judgement, but for the 10 ms of databases, which is from etcd's hardware guide.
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


class Use(TypedDict):
    """`threshold` is the one that the figure met, or else the one for fair that it missed."""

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


def rate_uses(
    *,
    sustained_bytes_per_second: float | None = None,
    longest_stall_seconds: float | None = None,
    sync_p99_seconds: float | None = None,
    random_read_seconds: float | None = None,
) -> Uses:
    """The stall is the sustained write's; random reads are the mean latency at queue depth 1."""
    speed, stall_seconds = sustained_bytes_per_second, longest_stall_seconds
    return Uses(
        big_copies=_use(
            RULES["big_copies"], speed, "Sustains {}", "sustained write", stall_seconds
        ),
        network_storage=_network_use(speed),
        databases=_use(
            RULES["databases"], sync_p99_seconds, "99% of flushes take up to {}", "sync write"
        ),
        system_disk=_use(
            RULES["system_disk"],
            random_read_seconds,
            "A random read takes {} on average",
            "random read at queue depth 1",
            stall_seconds,
        ),
    )


def _use(
    rule: Rule, figure: float | None, finding: str, test: str, stall_seconds: float | None = None
) -> Use:
    if figure is None:
        rating, sentence = Rating.NOT_MEASURED, f"No {test} has been measured."
    else:
        rating = _rating(rule, figure)
        judgement = _thresholds_in_words(rule, rating)
        if rating is Rating.GOOD and rule.minds_stalls:
            rating, judgement = _after_stalls(judgement, stall_seconds)
        sentence = f"{finding.format(_in_words(rule, figure))}{judgement}."
    return Use(
        title=rule.title,
        rating=rating.value,
        figure=figure,
        threshold=rule.fair if rating in (Rating.FAIR, Rating.POOR) else rule.good,
        unit=rule.unit.value,
        sentence=sentence,
    )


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
        return Rating.NOT_MEASURED, f", but good also needs a sustained write with {limit}"
    if stall_seconds > LONGEST_GOOD_STALL_SECONDS:
        freeze = format_seconds(stall_seconds)
        return Rating.FAIR, f", but writing froze for {freeze}; good needs {limit}"
    return Rating.GOOD, f"{judgement}, with {limit}"


def _network_use(speed: float | None) -> Use:
    use = _use(RULES["network_storage"], speed, "Sustains {}", "sustained write")
    if speed is None:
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
    use["sentence"] = f"Sustains {format_speed(speed)}, {reach}."
    return use


def _in_words(rule: Rule, figure: float) -> str:
    return format_seconds(figure) if rule.unit is Unit.SECONDS else format_speed(figure)
