"""The bar charts of tests that come down to one figure for each drive."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from benchcatalog.charts.builders.sweeps import Sweeps
from benchcatalog.charts.builders.tables import (
    caveats_and_credits,
    conditions_note,
    iops_with_latency,
    missing_note,
    without_unknown_columns,
)
from benchcatalog.charts.description import Axis, Bar, Chart, Table
from benchcatalog.charts.subjects import Subject
from drives.units import MB, format_block, format_number, format_seconds, format_speed
from runs.analysis.descriptions import describe_percentile
from runs.analysis.figures import main_direction
from runs.workloads.definitions import WORKLOADS

SYNC_BLOCK_BYTES = WORKLOADS["sync-write"].jobs[0].block_bytes
SYNC_NOTE = (
    "Less is better. It proves speed and not safety: some drives only say that the data is safe."
)


def speed_bars(sweeps: Sweeps, slug: str, title: str) -> Chart:
    """Each drive's speed in the last step of a test."""
    last = {subject.label: sweep[-1] for subject, sweep in sweeps if sweep}
    totals = {label: main_direction(step.figures) for label, step in last.items()}
    speeds = {label: each["bytes_per_second"] for label, each in totals.items()}
    bars = [
        Bar(subject.label, subject.style, speed / MB, format_speed(speed))
        for subject, _ in sweeps
        if (speed := speeds.get(subject.label))
    ]
    bars.sort(key=lambda bar: -(bar.value or 0))
    rows = [[bar.label, bar.text, iops_with_latency(totals[bar.label])] for bar in bars]
    return Chart(
        slug=slug,
        title=f"{title} speed",
        y=Axis("Speed", "MB/s"),
        bars=bars,
        table=without_unknown_columns(["Drive", "Speed", "IOPS at mean latency"], rows),
        notes=[
            *conditions_note(last),
            *missing_note(title.lower(), (s.label for s, sweep in sweeps if not sweep)),
        ],
        caveats=caveats_and_credits({label: [step] for label, step in last.items()}),
    )


def sequential_read_chart(sweeps: Sweeps) -> Chart:
    chart = speed_bars(sweeps, "sequential-read", "Sequential read")
    return replace(chart, y=Axis("Read speed", "MB/s"))


def sync_chart(subjects: Sequence[Subject]) -> Chart:
    measured = sorted(
        (
            (subject, subject.measurement, sync)
            for subject in subjects
            if subject.measurement
            and (sync := subject.measurement.figures["sync"])
            and sync["latency_seconds"]["mean"]
        ),
        key=lambda each: each[2]["latency_seconds"]["mean"] or 0,
    )
    # A larger write takes longer on any drive, so one chart holds one size.
    sizes = Counter(write.figures["workload"]["block_bytes"] for _, write, _ in measured)
    size = max(sizes, key=lambda each: (each == SYNC_BLOCK_BYTES, sizes[each]), default=None)
    measured = [each for each in measured if each[1].figures["workload"]["block_bytes"] == size]
    what = f"sync writes of {format_block(size)}" if len(sizes) > 1 else "sync writes"
    bars, rows = [], []
    for subject, _, sync in measured:
        latency, iops = sync["latency_seconds"], format_number(sync["iops"])
        waits = [
            format_seconds(latency["mean"]),
            describe_percentile(latency),
            format_seconds(latency["max"]),
        ]
        text = f"{waits[0]} · {iops} IOPS" if sync["iops"] else waits[0]
        bars.append(Bar(subject.label, subject.style, latency["mean"], text))
        rows.append([subject.label, *waits, iops])
    shown = {subject.label: measurement for subject, measurement, _ in measured}
    notes = [
        *conditions_note(shown),
        *missing_note(what, (each.label for each in subjects if each.label not in shown)),
    ]
    return Chart(
        slug="sync-write",
        title="Sync latency: how long a small write takes to be safe",
        y=Axis("Mean sync latency", "s", durations=True),
        bars=bars,
        table=Table(["Drive", "Mean", "99th percentile", "Slowest", "IOPS"], rows),
        notes=[SYNC_NOTE, *notes] if bars else notes,
        caveats=caveats_and_credits({label: [step] for label, step in shown.items()}),
    )
