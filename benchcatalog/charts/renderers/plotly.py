"""A chart as a plotly figure. charts.js fills in the colours that `var(--…)` names."""

from html import escape
from math import isnan, log10
from typing import Any

from benchcatalog.charts.description import Axis, Chart, Guide, Line, Numbers, Style
from benchcatalog.charts.renderers.scales import Scale, label_lines, scales_of
from benchcatalog.charts.renderers.svg import BAR_TEXT_PIXELS, marked_points

Json = dict[str, Any]


def chart_figure(chart: Chart) -> Json:
    if not chart.x:
        return _bar_figure(chart)
    x, y = scales_of(chart, chart.x)
    hover = f"%{{text}}<br>{_hover('x', chart.x)}<br>{_hover('customdata', chart.y)}<extra></extra>"
    traces = [
        *(_band(line, y) for line in chart.lines if line.low and line.low != line.high),
        *(_guide(guide, x, y) for guide in chart.guides),
        *(_line(line, n, x, y) | {"hovertemplate": hover} for n, line in enumerate(chart.lines)),
    ]
    layout = {"xaxis": _axis(chart.x, x) | {"showgrid": False}, "yaxis": _axis(chart.y, y)}
    return {"data": traces, "layout": layout}


def _text(text: str) -> str:
    """plotly reads its labels as a subset of HTML."""
    return escape(text, quote=False)


def _numbers(values: Numbers, floor: float = 0) -> list[float | None]:
    return [None if isnan(value) else float(f"{max(value, floor):.6g}") for value in values]


def _hover(name: str, axis: Axis) -> str:
    unit = "" if axis.unit == axis.title else axis.unit
    return f"{_text(axis.title)}: %{{{name}:,.4~r}} {_text(unit)}"


def _axis(axis: Axis, scale: Scale) -> Json:
    return {
        "type": "log" if scale.log else "linear",
        "range": [log10(end) if scale.log else end for end in (scale.low, scale.high)],
        "tickvals": [value for value, _ in scale.ticks],
        "ticktext": [label for _, label in scale.ticks],
        "tickmode": "array",
        # Not plotly's: charts.js labels a zoomed axis by this.
        "durations": axis.durations,
    }


def _pen(style: Style) -> Json:
    dashes = {"solid": "solid", "dash": "8px,5px", "dot": "2px,4px"}
    return {"color": f"var(--{style.colour})", "width": style.width, "dash": dashes[style.dash]}


def _line(line: Line, order: int, x: Scale, y: Scale) -> Json:
    marked = set(marked_points(line, order, x))
    labels = line.point_labels or [line.label] * len(line.x)
    return {
        "name": _text(line.label),
        "text": [_text(label) for label in labels],
        "x": _numbers(line.x),
        "y": _numbers(line.y, y.low),
        # For the hover, since a log axis draws zero at its foot.
        "customdata": _numbers(line.y),
        "mode": "markers" if line.shape == "points" else "lines+markers" if marked else "lines",
        "fill": "tozeroy" if line.shape == "area" else "none",
        "line": _pen(line.style),
        "cliponaxis": False,
        "marker": {
            "color": f"var(--{line.style.colour})",
            "symbol": line.style.marker or "circle",
            "size": [9 if index in marked else 0 for index in range(len(line.x))],
            "opacity": 1,
            "line": {"width": 1.5 if "open" in (line.style.marker or "") else 0},
        },
    }


def _band(line: Line, y: Scale) -> Json:
    columns = zip(line.x, line.low or (), line.high or (), strict=True)
    known = [point for point in columns if not isnan(point[2])]
    outline = [(x, high) for x, _, high in known] + [(x, low) for x, low, _ in reversed(known)]
    return {
        "x": _numbers([x for x, _ in outline]),
        "y": _numbers([value for _, value in outline], y.low),
        "mode": "none",
        "fill": "toself",
        "fillcolor": f"var(--{line.style.colour})",
        "opacity": 0.14,
        "hoverinfo": "skip",
        "showlegend": False,
    }


def _guide(guide: Guide, x: Scale, y: Scale) -> Json:
    ends = {"x": [x.low, x.high], "y": [y.low, y.high]} | {guide.axis: [guide.value] * 2}
    return ends | {
        "name": _text(guide.label),
        "mode": "lines",
        "line": _pen(guide.style),
        "hoverinfo": "skip",
    }


def _bar_figure(chart: Chart) -> Json:
    longest = max(bar.value or 0 for bar in chart.bars) or 1
    labels = label_lines(chart.bars)
    # In rows: how thick a bar is, and how far its middle is from the top of its row.
    thickness, offset = (0.23, 0.71) if max(map(len, labels)) > 1 else (0.3, 0.6)
    trace = {
        "type": "bar",
        "orientation": "h",
        "x": [bar.value for bar in chart.bars],
        "y": list(range(len(chart.bars))),
        "width": thickness,
        "marker": {"color": [f"var(--{bar.style.colour})" for bar in chart.bars]},
        "hovertext": [f"{_text(bar.label)}<br>{_text(bar.text)}" for bar in chart.bars],
        "hoverinfo": "text",
        "showlegend": False,
    }
    label = {"showarrow": False, "xanchor": "left", "borderpad": 0}
    annotations = [
        annotation
        for row, bar in enumerate(chart.bars)
        for annotation in (
            label
            | {
                "x": 0,
                "y": row,
                "yanchor": "bottom",
                "yshift": 9,
                "align": "left",
                "text": "<br>".join(map(_text, labels[row])),
                "font": {"color": "var(--ink)", "size": 13},
            },
            label
            | {
                "x": bar.value or 0,
                "y": row,
                "xshift": 0 if bar.value is None else 6,
                "text": _text(bar.text),
            },
        )
    ]
    layout = {
        "xaxis": {"visible": False, "range": [0, longest * 1.001]},
        "yaxis": {
            "visible": False,
            "range": [len(chart.bars) - offset, -offset],
            "fixedrange": True,
        },
        "annotations": annotations,
        "margin": {"l": 0, "r": BAR_TEXT_PIXELS, "t": 0, "b": 0},
    }
    return {"data": [trace], "layout": layout}
