"""A chart's data as CSV."""

from math import isnan

from benchcatalog.charts.description import Axis, Chart
from drives.spreadsheet.safe_csv import to_csv


def chart_csv(chart: Chart) -> bytes:
    about = " ".join([f"{chart.title}.", *chart.caveats]) if chart.caveats else chart.title
    if not chart.x:
        bars = [(bar.label, bar.value, bar.text, about) for bar in chart.bars]
        return to_csv([("Name", _heading(chart.y), "Shown as", "Chart"), *bars])
    rows: list[list[object]] = [
        ["Series", _heading(chart.x), _heading(chart.y), "Lowest", "Highest", "Point", "Chart"]
    ]
    for line in chart.lines:
        nothing = [None] * len(line.x)
        columns = (line.x, line.y, line.low or nothing, line.high or nothing)
        for *numbers, label in zip(*columns, line.point_labels or nothing, strict=True):
            rows.append([line.label, *map(_rounded, numbers), label, about])
    return to_csv(rows)


def _heading(axis: Axis) -> str:
    return f"{axis.title} ({axis.unit})" if axis.unit not in ("", axis.title) else axis.title


def _rounded(value: float | None) -> float | None:
    return None if value is None or isnan(value) else float(f"{value:.7g}")
