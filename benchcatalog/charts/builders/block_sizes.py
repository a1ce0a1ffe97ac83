"""The chart of sequential reads and writes by block size."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from benchcatalog.charts.builders.tables import (
    caveats_and_credits,
    conditions_note,
    missing_note,
    without_unknown_columns,
)
from benchcatalog.charts.description import Axis, Chart, Line, Table
from benchcatalog.charts.subjects import Subject
from drives.units import MB, UNKNOWN, format_block, format_speed
from runs.analysis.block_sizes import FAST_SHARE, could_be_past, smallest_fast_block, speeds_in
from runs.workloads.definitions import BLOCK_SIZES
from runs.workloads.steps import KIB

HOW_TO_READ = "Lines with markers are writes, and thin dotted ones are reads."


class _Sweep(NamedTuple):
    """Speeds by block size."""

    subject: Subject
    reads: dict[int, float]
    writes: dict[int, float]
    past_cache: bool


def block_sizes_chart(subjects: Sequence[Subject]) -> Chart:
    sweeps = [_sweep(each) for each in subjects]
    unlike = []
    if any(each.past_cache for each in sweeps):
        # A write into one drive's cache must not be held against a write past another's.
        unlike = [each.subject.label for each in sweeps if each.writes and not each.past_cache]
    missing = [each.subject.label for each in sweeps if not (each.reads or each.writes)]
    sweeps = [s._replace(writes={}) if s.subject.label in unlike else s for s in sweeps]
    drawn = [each for each in sweeps if each.reads or each.writes]
    shown = {s.subject.label: s.subject.measurement for s in drawn if s.subject.measurement}
    notes = [
        *_state_note(drawn),
        *missing_note("writes known to be past the cache", unlike),
        *conditions_note(shown, by_block=False),
        *missing_note("sweep over block sizes", missing),
    ]
    return Chart(
        slug=BLOCK_SIZES,
        title="Sequential speed by block size",
        x=Axis("Block size", "KiB", log=True, blocks=True),
        y=Axis("Speed", "MB/s", log=True),
        lines=[line for each in drawn for line in _lines(each)],
        table=_table(drawn),
        notes=[HOW_TO_READ, *notes] if len(drawn) > 1 else notes,
        caveats=caveats_and_credits({label: [first] for label, first in shown.items()}),
    )


def _sweep(subject: Subject) -> _Sweep:
    """A sweep made by hand is past the cache too if it is no faster than the drive sustains."""
    rows, curve = subject.findings["block_sizes"] or [], subject.curve
    writes = speeds_in(rows, "write")
    past_cache = bool(writes) and (
        rows[0]["past_cache"]
        or bool(curve and could_be_past(max(writes.values()), curve["sustained_bytes_per_second"]))
    )
    return _Sweep(subject.in_test(BLOCK_SIZES), speeds_in(rows, "read"), writes, past_cache)


def _state_note(drawn: Sequence[_Sweep]) -> list[str]:
    if any(each.past_cache for each in drawn):
        return ["All writes are past any cache."]
    has_writes = any(each.writes for each in drawn)
    return ["The writes may all have been inside a cache."] if has_writes else []


def _lines(sweep: _Sweep) -> Iterator[Line]:
    label, style = sweep.subject.label, sweep.subject.style
    thin = replace(style, marker=None, dash="dot", width=1.5)
    for name, speeds in (("writes", sweep.writes), ("reads", sweep.reads)):
        if speeds:
            yield Line(
                f"{label}, {name}",
                style if name == "writes" else thin,
                x=[size / KIB for size in speeds],
                y=[speed / MB for speed in speeds.values()],
                shape="line and points" if name == "writes" else "line",
                point_labels=[f"{label}, {name} of {format_block(size)}" for size in speeds],
            )


def _table(drawn: Sequence[_Sweep]) -> Table:
    if len(drawn) == 1:
        _, reads, writes, _ = drawn[0]
        rows = [
            [format_block(size), format_speed(writes.get(size)), format_speed(reads.get(size))]
            for size in sorted({*reads, *writes})
        ]
        return without_unknown_columns(["Block size", "Write", "Read"], rows)
    rows = [[each.subject.label, *_best(each.writes), *_best(each.reads)] for each in drawn]
    near = f"reach {FAST_SHARE:.0%} at"
    headings = ["Drive", "Best write", f"Writes {near}", "Best read", f"Reads {near}"]
    return without_unknown_columns(headings, rows)


def _best(speeds: dict[int, float]) -> list[str]:
    if not speeds:
        return [UNKNOWN, UNKNOWN]
    return [format_speed(max(speeds.values())), format_block(smallest_fast_block(speeds))]
