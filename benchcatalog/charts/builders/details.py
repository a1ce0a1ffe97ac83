"""The smaller charts of a drive, a comparison or a run."""

from collections.abc import Sequence

from benchcatalog.charts import description
from benchcatalog.charts.builders.tables import (
    caveats_and_credits,
    conditions_note,
    without_unknown_columns,
)
from benchcatalog.charts.description import Axis, Bar, Chart, Line, Style, Table
from benchcatalog.charts.subjects import Subject
from drives.units import MB, UNKNOWN, format_bytes, format_number, format_seconds, format_speed
from runs.analysis.descriptions import TOOL_NAMES
from runs.analysis.figures import HistogramBar
from runs.analysis.measured import Copy
from runs.fio.records import Tool

TIME = Axis("Time", "s", durations=True)


def advertised_chart(advertised: int | None, subject: Subject, baseline: Subject | None) -> Chart:
    speeds: list[tuple[str, Style, float | None]] = [("Advertised", Style("muted"), advertised)]
    if curve := subject.curve:
        speeds += [
            ("Burst, before the cliff", subject.style, curve["burst_bytes_per_second"]),
            ("Sustained", Style("accent"), curve["sustained_bytes_per_second"]),
        ]
    is_rival = baseline and baseline.drive != subject.drive
    if baseline and baseline.curve and is_rival and _other_tool(baseline) == _other_tool(subject):
        speeds.append(
            (baseline.label, baseline.style, baseline.curve["sustained_bytes_per_second"])
        )
    notes = _conditions([subject])
    bars = [Bar(label, style, s / MB, format_speed(s)) for label, style, s in speeds if s]
    return Chart(
        slug="advertised",
        title="Advertised against measured",
        y=Axis("Write speed", "MB/s"),
        bars=bars,
        table=Table(["Speed", "Writes at"], [[bar.label, bar.text] for bar in bars]),
        notes=notes if advertised else ["The advertised speed is not known.", *notes],
        caveats=_caveats([subject, baseline] if baseline else [subject]),
    )


def copy_time_chart(
    subjects: Sequence[Subject], copies: Sequence[Copy], size_bytes: float, fill_fraction: float = 0
) -> Chart:
    if fill_fraction:
        subjects = [subject.in_test("cache-by-fill") for subject in subjects]
    bars = [_copy_bar(*each) for each in zip(subjects, copies, strict=True)]
    rows = [[bar.label, bar.text, _overtaken(copy)] for bar, copy in zip(bars, copies, strict=True)]
    unsure = [
        s.label for s in subjects if s.measurement and not s.measurement.provenance.began_empty
    ]
    title, notes = f"Time to write {format_bytes(size_bytes)}", []
    if fill_fraction:
        title += f" to a drive that is {fill_fraction:.0%} full"
    elif unsure:
        notes.append(f"Not known to have begun empty: {'; '.join(unsure)}.")
    else:
        title += " to the empty drive"
    if not fill_fraction and not any(copy.has_rival for copy in copies):
        notes.append("There is no hard drive, measured alike, to hold these against.")
    return Chart(
        slug="copy-time",
        title=title,
        y=Axis("Copy time", "s"),
        bars=sorted(bars, key=lambda bar: (bar.value is None, bar.value)),
        table=without_unknown_columns(["Drive", "Time", "The hard drive wins"], rows),
        notes=[*notes, *_conditions(subjects)],
        caveats=_caveats(subjects),
    )


def _copy_bar(subject: Subject, copy: Copy) -> Bar:
    if not (time := copy.time):
        text = "Not measured" if copy.fits else "Does not fit"
        return Bar(subject.label, subject.style, None, text)
    text = format_seconds(time.seconds) + _other_tool(subject)
    return Bar(
        subject.label, subject.style, time.seconds, f"{text} (estimate)" if time.estimated else text
    )


def _other_tool(subject: Subject) -> str:
    tool = subject.measurement.figures["tool"] if subject.measurement else Tool.FIO
    return "" if tool == Tool.FIO else f" with {TOOL_NAMES[tool]}"


def _overtaken(copy: Copy) -> str:
    if not copy.has_rival:
        return UNKNOWN
    if copy.break_even_bytes is None:
        return "At no size measured"
    return (
        f"From {format_bytes(copy.break_even_bytes)}" if copy.break_even_bytes else "At every size"
    )


def _conditions(subjects: Sequence[Subject]) -> list[str]:
    return conditions_note({each.label: each.measurement for each in subjects if each.measurement})


def _caveats(subjects: Sequence[Subject]) -> list[str]:
    return caveats_and_credits({s.label: [s.measurement] for s in subjects if s.measurement})


def histogram_chart(bars: Sequence[HistogramBar]) -> Chart:
    x = [edge for bar in bars for edge in (bar["from_seconds"], bar["to_seconds"])]
    y = [100 * bar["share"] for bar in bars for _ in range(2)]
    rows = [
        [
            f"{format_seconds(bar['from_seconds'])} to {format_seconds(bar['to_seconds'])}",
            f"{format_number(100 * bar['share'])}%",
        ]
        for bar in bars
        if bar["share"]
    ]
    return Chart(
        slug="latency-histogram",
        title="How long single requests took",
        x=Axis("Latency", "s", log=True, durations=True),
        y=Axis("Share of requests", "%"),
        lines=[Line("Share of requests", Style("series-0"), x, y, shape="area")] if bars else [],
        table=Table(["Latency", "Share of requests"], rows),
    )


def temperature_chart(points: Sequence[Sequence[float]]) -> Chart:
    seconds, celsius = [point[0] for point in points], [point[1] for point in points]
    picks = {
        "At the start": celsius[:1],
        "Highest": sorted(celsius)[-1:],
        "At the end": celsius[-1:],
    }
    return Chart(
        slug="temperature",
        title="Drive temperature",
        x=TIME,
        y=Axis("Temperature", "°C"),
        lines=[Line("Temperature", Style("series-1"), seconds, celsius)] if points else [],
        table=Table(
            ["When", "Temperature"], [[k, f"{v[0]:.0f} °C"] for k, v in picks.items() if v]
        ),
    )


def live_chart(points: Sequence[Sequence[float]]) -> Chart:
    seconds, speeds = [point[0] for point in points], [point[1] / MB for point in points]
    rows = [[format_seconds(at), format_speed(speed)] for at, speed in points[-1:]]
    return Chart(
        slug="live",
        title="Speed so far",
        x=TIME,
        y=Axis("Speed", "MB/s"),
        lines=[Line("Speed", description.PLAIN, seconds, speeds)] if points else [],
        table=Table(["After", "Speed"], rows),
        notes=["A rough preview. The figures will come from fio's logs."],
    )
