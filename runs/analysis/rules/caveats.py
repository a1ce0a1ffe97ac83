"""What a reader should know about a figure. A caveat never keeps a run from being ranked."""

from collections.abc import Iterable, Iterator

from drives.units import format_bytes
from runs.analysis.descriptions import TOOL_NAMES
from runs.analysis.figures import MeasurementFigures, is_sequential_write, moved_bytes, note
from runs.fio.records import Note, Tool
from runs.fio.warnings import WarningCode
from runs.workloads.conditions import Conditions
from runs.workloads.definitions import WORKLOADS

HOT_CELSIUS = 70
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
    WarningCode.SLOW_SOURCE: "its source may be the limit",
    WarningCode.WAVES: "speed comes in waves",
}
# A run with one of these stands for its drive only if there is none without.
HOST_HINDRANCES = {"raid", "slow_link", "hot"}
NO_TRIM = "no_trim"


def caveats_of(
    figures: MeasurementFigures, capacity_bytes: int, conditions: Conditions
) -> list[Note]:
    caveats = [each for each in figures["warnings"] if each["code"] in CAVEAT_LABELS]
    if (tool := figures["tool"]) != Tool.FIO:
        message = f"It was measured with {TOOL_NAMES[tool]}, whose figures can differ from fio's."
        caveats.insert(0, note(f"by_{tool}", message))
    if (conditions.target or figures["workload"]["target"]) == "file":
        caveats.append(note("file_target", "It used a file, so the file system is measured too."))
    if is_sequential_write(figures) and not figures["workload"]["flushes"]:
        caveats += _write_caveats(figures, capacity_bytes, conditions)
    return [*caveats, *_host_caveats(conditions)]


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
    if (celsius := conditions.highest_celsius) and celsius >= HOT_CELSIUS:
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
