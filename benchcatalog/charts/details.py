"""The smaller charts of a drive, a comparison or a run."""

from collections.abc import Sequence

from benchcatalog.charts import styles
from benchcatalog.charts.description import Axis, Bar, Chart, Line, Style, Table
from benchcatalog.charts.subjects import Subject
from drives.units import MB, UNKNOWN, format_bytes, format_number, format_seconds, format_speed
from runs.analysis.figures import HistogramBar
from runs.rankings.comparison import Contender, baseline_of

TIME = Axis("Time", "s", durations=True)


def advertised_chart(subject: Subject, baseline: Subject | None) -> Chart:
    standing = subject.drive.standing
    speeds = [
        ("Advertised", Style("muted"), subject.drive.advertised_write_bytes_per_second),
        ("Burst, while the cache lasts", subject.style, standing.burst_bytes_per_second),
        ("Sustained", Style("accent"), standing.sustained_bytes_per_second),
    ]
    if baseline and baseline.drive != subject.drive:
        speeds.append(
            (baseline.label, baseline.style, baseline.drive.standing.sustained_bytes_per_second)
        )
    bars = [Bar(label, style, s / MB, format_speed(s)) for label, style, s in speeds if s]
    return Chart(
        slug="advertised",
        title="Advertised against measured",
        y=Axis("Write speed", "MB/s"),
        bars=bars,
        table=Table(["Speed", "Writes at"], [[bar.label, bar.text] for bar in bars]),
        notes=[] if speeds[0][2] else ["The advertised speed is not known."],
    )


def copy_chart(
    subjects: Sequence[Subject], contenders: Sequence[Contender], size_bytes: float
) -> Chart:
    baseline = baseline_of(contenders)
    bars = [_copy_bar(*each, size_bytes) for each in zip(subjects, contenders, strict=True)]
    rows = [
        [bar.label, bar.text, _overtaken(each, baseline)]
        for bar, each in zip(bars, contenders, strict=True)
    ]
    return Chart(
        slug="copy-time",
        title=f"Time to write {format_bytes(size_bytes)} to the empty drive",
        y=Axis("Copy time", "s"),
        bars=sorted(bars, key=lambda bar: (bar.value is None, bar.value)),
        table=Table(["Drive", "Time", "The hard drive wins"], rows),
        notes=[] if baseline else ["There is no measured HDD baseline in this comparison."],
    )


def _copy_bar(subject: Subject, contender: Contender, size_bytes: float) -> Bar:
    if not (time := contender.copy_time(size_bytes)):
        too_small = size_bytes > subject.drive.capacity_bytes
        return Bar(
            subject.label, subject.style, None, "Does not fit" if too_small else "Not measured"
        )
    text = format_seconds(time.seconds) + " (estimate)" * time.estimated
    return Bar(subject.label, subject.style, time.seconds, text)


def _overtaken(contender: Contender, baseline: Contender | None) -> str:
    if not baseline or not contender.curve or contender.drive == baseline.drive:
        return UNKNOWN
    size_bytes = contender.break_even_bytes(baseline)
    if size_bytes is None:
        return "At no size measured"
    return f"From {format_bytes(size_bytes)}" if size_bytes else "At every size"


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
        title="How long single I/Os took",
        x=Axis("Latency", "s", log=True, durations=True),
        y=Axis("Share of I/Os", "%"),
        lines=[Line("Share of I/Os", Style("series-0"), x, y, shape="area")] if bars else [],
        table=Table(["Latency", "Share of I/Os"], rows),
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
        lines=[Line("Speed", styles.PLAIN, seconds, speeds)] if points else [],
        table=Table(["After", "Speed"], rows),
        notes=["A rough preview. The figures will come from fio's logs."],
    )
