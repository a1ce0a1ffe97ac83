"""What `measure` says: the disks, the plan, and the result."""

import io
from collections.abc import Iterator, Sequence
from contextlib import redirect_stdout
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, cast

from rich.console import Console
from rich.text import Text

from drives.units import format_bytes, format_seconds, format_speed
from runs.analysis.descriptions import describe_cause, verdict
from runs.analysis.figures import ANALYSIS_VERSION, comes_in_waves, may_be_heat
from runs.analysis.measure import measure
from runs.analysis.rules.evidence import RANKED_TEST, Evidence
from runs.analysis.rules.own_uses import rate_run
from runs.analysis.rules.soundness import findings_of
from runs.analysis.rules.uses import Use, Uses
from runs.analysis.rules.validity import NO_SEQUENTIAL_WRITE, Status, Validity, judge_run
from runs.analysis.terminal import print_measurements
from runs.fio.limits import Limits
from runs.fio.reader import read_fio
from runs.fio.records import Trace
from runs.fio.sources import Source, printable
from runs.worker.check.live import WIDEST_CHART, chart
from runs.worker.check.plan import OTHER_BYTES_PER_SECOND, TYPICAL_BYTES_PER_SECOND
from runs.worker.check.report import SLOW_FACTOR, print_use
from runs.worker.claim import Claim
from runs.worker.errors import Refusal
from runs.worker.measure.candidates import Candidate
from runs.workloads.estimates import estimate
from runs.workloads.steps import Discard, Job, Settings


def heading(candidate: Candidate) -> str:
    disk = candidate.disk
    facts = [
        candidate.model,
        format_bytes(disk.size_bytes),
        disk.link_speed,
        "TRIM" if disk.supports_trim else "no TRIM",
        f"identity {identity}" if (identity := candidate.identity or disk.identity) else "",
    ]
    return printable(f"{disk.node}: {', '.join(filter(None, facts))}")


def refusal_text(refusal: Refusal) -> str:
    remedy = f"\n    {printable(refusal.remedy)}" if refusal.remedy else ""
    return f"{printable(str(refusal))}{remedy}"


def print_candidates(console: Console, candidates: Sequence[Candidate]) -> None:
    for each in candidates:
        console.print(heading(each), style="bold")
        if each.refusal:
            # Without its remedy: in a list, the command for the wrong disk is easily copied.
            console.print(f"  May not be erased. {each.refusal}", style="yellow")
        else:
            console.print("  May be erased: not in use, and no data found.", style="green")
    if not candidates:
        console.print("This machine has no disks.")


def print_plan(console: Console, candidate: Candidate, claim: Claim, where: dict[str, str]) -> None:
    disk = candidate.disk
    typical = TYPICAL_BYTES_PER_SECOND.get(
        "mmc" if candidate.interface == "other" else disk.transport, OTHER_BYTES_PER_SECOND
    )
    if candidate.kind == "hdd":
        typical = OTHER_BYTES_PER_SECOND
    speeds = typical, typical / SLOW_FACTOR
    usual, slow = (
        estimate(
            claim.workload,
            size_bytes=disk.size_bytes,
            write_bytes_per_second=speed,
            rest_seconds=claim.rest_seconds,
            duration_seconds=None,
        )
        for speed in speeds
    )
    takes = f"About {format_seconds(max(round(usual.seconds), 1))}"
    if round(slow.seconds) > round(usual.seconds):
        takes += f" at {format_speed(speeds[0])}, or {format_seconds(round(slow.seconds))}"
        takes += f" at {format_speed(speeds[1])}"
    writes = f"About {format_bytes(usual.written_bytes)}. All that is on the disk is lost."
    facts = {
        "Disk": heading(candidate),
        **where,
        "Runs": f"{claim.workload.title}: {', '.join(_steps(candidate, claim))}.",
        "Takes": f"{takes}.",
        "Writes": writes if claim.workload.writes else "Nothing.",
    }
    for label, text in facts.items():
        console.print(Text.assemble((f"{label}: ", "bold"), printable(text)))


def _steps(candidate: Candidate, claim: Claim) -> Iterator[str]:
    steps = claim.workload.steps(Settings(claim.rest_seconds))
    if Discard() in steps and candidate.disk.supports_trim:
        yield "TRIM"
    if claim.rest_seconds:
        yield f"a rest of {format_seconds(claim.rest_seconds)}"
    count = sum(isinstance(step, Job) for step in steps)
    up_to = "up to " if any(job.is_round for job in claim.workload.jobs) else ""
    yield "one fio job" if count == 1 else f"{up_to}{count} fio jobs"


@dataclass(frozen=True)
class Summary:
    """A run's result. A catalog adds what only it knows."""

    evidence: Evidence
    traces: list[Trace | None]
    baseline_bytes_per_second: float | None = None
    # The drive's, from all its runs.
    uses: Uses | None = None
    closing_lines: list[str] = field(default_factory=list)
    api_json: dict[str, Any] | None = None

    @cached_property
    def validity(self) -> Validity:
        return judge_run(self.evidence)

    def as_json(self) -> dict[str, Any]:
        validity = self.validity
        return self.api_json or {
            "analysis_version": ANALYSIS_VERSION,
            "validity": {
                "ranked": validity.status == Status.RANKED,
                "status": validity.status,
                "reasons": validity.reasons,
                "caveats": validity.caveats,
            },
            "findings": findings_of(self.evidence),
            "measurements": self.evidence.measurements,
        }


def source_of(packed: bytes, name: str) -> Source:
    return Source(printable(name), len(packed), lambda: io.BytesIO(packed))


def read_archive(source: Source) -> tuple[list[Any], list[Trace | None]]:
    """Each measurement's figures, and its curve."""
    recordings = read_fio([source], Limits()).recordings
    return [measure(each) for each in recordings], [each.trace for each in recordings]


def print_summary(console: Console, summary: Summary) -> None:
    evidence, validity = summary.evidence, summary.validity
    console.print()
    if validity.status == Status.UNRANKED:
        with redirect_stdout(console.file):
            results = list(zip(evidence.measurements, summary.traces, strict=True))
            print_measurements(results, findings_of(evidence))
    else:
        _print_write(console, summary)
    console.print()
    for use in (summary.uses or rate_run(evidence)).values():
        print_use(console, cast(Use, use))
    console.print()
    is_write = any(each["test"] == RANKED_TEST for each in evidence.measurements)
    for reason in validity.reasons:
        if reason != NO_SEQUENTIAL_WRITE or is_write:
            console.print(f"Not ranked: {reason['message']}", style="yellow")
    for caveat in validity.caveats:
        console.print(f"Note: {caveat['message']}", style="yellow")
    for line in summary.closing_lines:
        console.print(printable(line))


def _print_write(console: Console, summary: Summary) -> None:
    index = summary.validity.measurement_index or 0
    figures, trace = summary.evidence.measurements[index], summary.traces[index]
    if trace and (curve := figures["curve"]):
        for row in chart(trace.seconds, trace.bytes, min(console.width, WIDEST_CHART)):
            console.print(row)
        sentence = verdict(
            curve,
            summary.baseline_bytes_per_second,
            from_empty=summary.evidence.conditions.began_empty,
            waves=comes_in_waves(figures),
        )
        console.print(sentence, style="bold")
        # Where heat may be the cause, a note below says so.
        if (cliff := curve["cliff"]) and not may_be_heat(cliff):
            console.print(describe_cause(cliff))
