"""Random I/O by queue depth, and sequential reads."""

from collections.abc import Mapping, Sequence

from benchcatalog.charts import styles
from benchcatalog.charts.description import Axis, Bar, Chart, Guide, Line, Table
from benchcatalog.charts.subjects import Subject, conditions_note, missing_note
from benchcatalog.charts.tables import iops_with_latency
from drives.units import MB, format_seconds, format_speed
from runs.analysis.figures import main_direction
from runs.analysis.wording import PATTERN_NAMES
from runs.models import Measurement
from runs.rankings.comparison import best_within

Sweeps = Sequence[tuple[Subject, Sequence[Measurement]]]
Tests = Mapping[tuple[int, str], list[Measurement]]


def sweeps_of(subjects: Sequence[Subject], tests: Tests, pattern: str) -> Sweeps:
    return [(subject, tests.get((subject.drive.pk, pattern), [])) for subject in subjects]


def sweep_chart(sweeps: Sweeps, pattern: str, budget_seconds: float | None = None) -> Chart:
    name = PATTERN_NAMES[pattern]
    usable = [(subject, steps) for subject, sweep in sweeps if (steps := _with_latency(sweep))]
    shown = {subject.label: steps[0] for subject, steps in usable}
    guides = []
    if budget_seconds:
        guides = [
            Guide(f"Budget, {format_seconds(budget_seconds)}", styles.GUIDE, "y", budget_seconds)
        ]
    return Chart(
        slug=name.replace(" ", "-"),
        title=f"{name.capitalize()}s: IOPS and their latency",
        x=Axis("IOPS", "IOPS", log=True),
        y=Axis("Mean latency", "s", log=True, durations=True),
        lines=[_line(subject, steps) for subject, steps in usable],
        guides=guides,
        table=_table(usable, budget_seconds),
        notes=[
            *["Each point is a deeper queue. Further right and lower is better."] * bool(usable),
            *conditions_note(shown, by_depth=False),
            *missing_note(f"{name}s", (s.label for s, _ in sweeps if s.label not in shown)),
        ],
    )


def sequential_read_chart(sweeps: Sweeps) -> Chart:
    deepest = {subject.label: sweep[-1] for subject, sweep in sweeps if sweep}
    speeds = {label: main_direction(m.figures)["bytes_per_second"] for label, m in deepest.items()}
    bars = [
        Bar(subject.label, subject.style, speed / MB, format_speed(speed))
        for subject, _ in sweeps
        if (speed := speeds.get(subject.label))
    ]
    bars.sort(key=lambda bar: -(bar.value or 0))
    unfilled = "; ".join(label for label, m in deepest.items() if m.run.filled_first is False)
    return Chart(
        slug="sequential-read",
        title="Sequential read speed",
        y=Axis("Read speed", "MB/s"),
        bars=bars,
        table=Table(["Drive", "Read speed"], [[bar.label, bar.text] for bar in bars]),
        notes=[
            *conditions_note(deepest),
            *[f"Not filled first, so it may look too fast: {unfilled}."] * bool(unfilled),
            *missing_note("sequential reads", (s.label for s, sweep in sweeps if not sweep)),
        ],
    )


def _with_latency(sweep: Sequence[Measurement]) -> list[Measurement]:
    return [
        each
        for each in sweep
        if (totals := main_direction(each.figures))["iops"] and totals["latency_seconds"]["mean"]
    ]


def _line(subject: Subject, steps: Sequence[Measurement]) -> Line:
    totals = [main_direction(step.figures) for step in steps]
    return Line(
        subject.label,
        subject.style,
        x=[each["iops"] or 0 for each in totals],
        y=[each["latency_seconds"]["mean"] or 0 for each in totals],
        shape="line and points",
        point_labels=[f"{subject.label}, queue depth {step.queue_depth or '?'}" for step in steps],
    )


def _table(sweeps: Sweeps, budget_seconds: float | None) -> Table:
    if len(sweeps) == 1 and not budget_seconds:
        rows = [
            [
                f"Queue depth {step.queue_depth or '?'}",
                iops_with_latency(totals := main_direction(step.figures)),
                format_seconds(totals["latency_seconds"]["p99"]),
            ]
            for step in sweeps[0][1]
        ]
        return Table(["Step", "IOPS at mean latency", "99th percentile"], rows)
    headings = ["Drive", "Shallowest queue", "Deepest queue"]
    rows = [[subject.label, _step(steps[0]), _step(steps[-1])] for subject, steps in sweeps]
    if budget_seconds:
        headings.append(f"Most within {format_seconds(budget_seconds)}")
        for row, (_, steps) in zip(rows, sweeps, strict=True):
            best = best_within(steps, budget_seconds)
            row.append(_step(best) if best else "Never that quick")
    return Table(headings, rows)


def _step(step: Measurement) -> str:
    return f"{iops_with_latency(main_direction(step.figures))} (depth {step.queue_depth or '?'})"
