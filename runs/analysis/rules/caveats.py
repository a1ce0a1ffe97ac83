"""What a reader should know about a figure. A caveat never keeps a run from being ranked."""

from collections.abc import Iterable, Iterator

from drives.units import format_bytes
from runs.analysis.curves.cause import HOT_CELSIUS
from runs.analysis.descriptions import COOLING_MAY_HELP, TOOL_NAMES, describe_cause
from runs.analysis.figures import (
    Cause,
    MeasurementFigures,
    falls_as_if_shingled,
    is_sequential_write,
    may_be_heat,
    moved_bytes,
    note,
)
from runs.fio.records import Note, Tool
from runs.fio.warnings import WarningCode
from runs.workloads.conditions import Conditions
from runs.workloads.definitions import WORKLOADS

# A drive sold as 120 GB may hold 128.
OVER_CAPACITY = 1.15
# A figure that is not fio's carries its tool along as a caveat, to wherever it is shown.
TOOL_CAVEATS = {f"by_{tool}": tool for tool in Tool if tool != Tool.FIO}
# Each caveat in a few words, for places too tight for its message.
CAVEAT_LABELS = {
    **{code: f"measured with {TOOL_NAMES[tool]}" for code, tool in TOOL_CAVEATS.items()},
    "file_target": "through a file",
    "no_trim": "no TRIM first",
    "options_unknown": "test settings not recorded",
    "ramp": "start not recorded",
    "over_capacity": "wrote more than the drive holds",
    "raid": "behind RAID",
    "slow_link": "slow link",
    "hot": "ran hot",
    "heat": "slowed by heat",
    WarningCode.SLOW_SOURCE: "its source may be the limit",
    WarningCode.WAVES: "speed comes in waves",
}
# A run with one of these stands for its drive only if there is none without.
HOST_HINDRANCES = {"raid", "slow_link", "hot", "heat"}
NO_TRIM = "no_trim"
SHINGLED = "shingled"
SHINGLED_MESSAGES = {
    "cmr": "Its specification says CMR, but it fell off a cliff, so it is probably shingled (SMR).",
    "smr": "It fell off a cliff, as shingled (SMR) hard drives do.",
    "unknown": "A hard drive that falls off a cliff like this is probably shingled (SMR).",
}


def caveats_of(
    figures: MeasurementFigures,
    capacity_bytes: int,
    conditions: Conditions,
    recording: str | None = None,
) -> list[Note]:
    """`recording` is what the specification says of a hard drive, and None for any other drive."""
    caveats = [each for each in figures["warnings"] if each["code"] in CAVEAT_LABELS]
    if (tool := figures["tool"]) != Tool.FIO:
        message = f"It was measured with {TOOL_NAMES[tool]}, whose figures can differ from fio's."
        caveats.insert(0, note(f"by_{tool}", message))
    if (conditions.target or figures["workload"]["target"]) == "file":
        caveats.append(note("file_target", "It used a file, so the file system is measured too."))
    if is_sequential_write(figures) and not figures["workload"]["flushes"]:
        caveats += _write_caveats(figures, capacity_bytes, conditions)
    if (
        recording
        and not conditions.behind_raid
        and falls_as_if_shingled(figures, conditions.target)
    ):
        caveats.append(note(SHINGLED, SHINGLED_MESSAGES[recording]))
    return [*caveats, *_host_caveats(conditions), *_heat_caveats(figures, conditions)]


def _write_caveats(
    figures: MeasurementFigures, capacity_bytes: int, conditions: Conditions
) -> Iterator[Note]:
    workload, written_bytes = figures["workload"], moved_bytes(figures)
    if conditions.trimmed is False:
        yield note(NO_TRIM, "There was no TRIM beforehand, so an SSD's cache may look smaller.")
    if workload["direct"] is None and figures["tool"] != Tool.DD:
        yield note(
            "options_unknown",
            "The test's settings were not recorded; we assume it bypassed the computer's cache.",
        )
    if workload["ramp"]:
        yield note(
            "ramp", "An unrecorded ramp came first, so the cache's size and speed are unknown."
        )
    if written_bytes > OVER_CAPACITY * capacity_bytes:
        written = format_bytes(written_bytes)
        yield note("over_capacity", f"It wrote {written}, more than the drive holds.")


def _host_caveats(conditions: Conditions) -> Iterator[Note]:
    if conditions.behind_raid:
        yield note("raid", "The drive was behind a RAID controller, which can shape the curve.")
    if conditions.link_below_best:
        yield note("slow_link", "The link was slower than the drive's best.")


def _heat_caveats(figures: MeasurementFigures, conditions: Conditions) -> Iterator[Note]:
    cliff, own = figures["curve"]["cliff"] if figures["curve"] else None, figures["temperature"]
    celsius = max(conditions.highest_celsius or 0, own["highest_celsius"] if own else 0)
    if cliff and may_be_heat(cliff):
        message = f"{describe_cause(cliff)} No cache size is given. {COOLING_MAY_HELP}"
        yield note("heat" if cliff["cause"] == Cause.HEAT else "hot", message)
    elif own and own["overheated"]:
        yield note(
            "hot", f"The drive reported overheating, at {celsius:.0f} °C. {COOLING_MAY_HELP}"
        )
    elif celsius >= HOT_CELSIUS:
        yield note("hot", f"The drive reached {celsius:.0f} °C and may have throttled.")


def tool_in(caveats: Iterable[Note]) -> str:
    """The tool of the figures that have these caveats."""
    named = (TOOL_CAVEATS.get(each["code"]) for each in caveats)
    return next(filter(None, named), Tool.FIO).value


def is_hindered(caveats: Iterable[Note], test: str) -> bool:
    """Whether something is known to count against a run's result in this test."""
    against = HOST_HINDRANCES | ({NO_TRIM} if WORKLOADS[test].discards else set())
    return any(each["code"] in against for each in caveats)


def in_brief(caveats: Iterable[Note], credit_line: str) -> str:
    """One short line, such as "Through a file, ran hot. Measured by A. Person."."""
    labels = ", ".join(filter(None, (CAVEAT_LABELS.get(each["code"]) for each in caveats)))
    return " ".join(f"{part[0].upper()}{part[1:]}." for part in (labels, credit_line) if part)
