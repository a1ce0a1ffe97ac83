"""A chart as inline SVG. Positions are percentages, so text keeps its size at every width."""

from collections.abc import Iterator
from dataclasses import replace
from html import escape

import numpy as np
from django.utils.safestring import SafeString, mark_safe

from benchcatalog.charts.description import Axis, Chart, Guide, Line, Style
from benchcatalog.charts.renderers.scales import LINE_CHARACTERS, Scale, label_lines, scales_of
from runs.fio.records import Floats

Grid = tuple[int, int]

BAR_ROW_PIXELS = 46
LABEL_LINE_PIXELS = 16
# Kept free beside the longest bar, for its figure.
BAR_TEXT_PIXELS = 150
MARKER_PATHS = {
    "circle": "M-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0",
    "square": "M-4-4h8v8h-8z",
    "diamond": "M0-5l5 5-5 5-5-5z",
    "triangle-up": "M0-5l5 9h-10z",
    "triangle-down": "M0 5l5-9h-10z",
    "cross": "M-2-5h4v3h3v4h-3v3h-4v-3h-3v-4h3z",
    "x": "M0-2l3-3 2 2-3 3 3 3-2 2-3-3-3 3-2-2 3-3-3-3 2-2z",
    "star": "M0-6l2 4 4 0-3 3 1 4-4-2-4 2 1-4-3-3 4 0z",
}


def chart_svg(chart: Chart) -> SafeString:
    opening = f'<svg role="img" aria-label="{escape(chart.title)}. The table gives its figures."'
    if not chart.x:
        height, bars = bar_parts(chart)
        return mark_safe(f'{opening} class="bars" height="{height}">{bars}</svg>')
    return mark_safe(f'{opening} class="plot">{plot_parts(chart, chart.x)}</svg>')


def plot_parts(chart: Chart, x_axis: Axis, grid: Grid = (1000, 1000)) -> str:
    """Curves are drawn on this grid and stretched to fit. A picture gives its size in pixels."""
    x, y = scales_of(chart, x_axis)
    placed = [(line, x.shares(line.x), y.shares(line.y)) for line in chart.lines]
    parts = [
        *_axes(x, y),
        *(_guide(guide, x, y) for guide in chart.guides),
        f'<svg viewBox="0 0 {grid[0]} {grid[1]}" preserveAspectRatio="none">',
        *(_band(line, xs, y, grid) for line, xs, _ in placed),
        *(_stroke(line, xs, ys, grid) for line, xs, ys in placed if line.shape != "points"),
        "</svg>",
        *(_markers(line, order, xs, ys) for order, (line, xs, ys) in enumerate(placed)),
    ]
    return "".join(parts)


def key_svg(item: Line | Guide) -> SafeString:
    """The sample beside a name in the legend."""
    return style_svg(item.style, with_line=isinstance(item, Guide) or item.shape != "points")


def style_svg(style: Style, *, with_line: bool = True) -> SafeString:
    line = f'<path d="M0 7h28" {_pen(style)}/>' if with_line else ""
    return mark_safe(f'<svg class="key" aria-hidden="true">{line}{_marker(style, 50, 50)}</svg>')


def _axes(x: Scale, y: Scale) -> Iterator[str]:
    for share, label in y.placed_ticks():
        at = f"{100 - 100 * share:.1f}%"
        yield f'<line class="grid" x2="100%" y1="{at}" y2="{at}"/>'
        yield f'<text x="-7" y="{at}" dy="4" text-anchor="end">{escape(label)}</text>'
    yield '<line class="axis" x2="100%" y1="100%" y2="100%"/>'
    for share, label in x.placed_ticks():
        at = f"{100 * share:.1f}%"
        yield f'<svg x="{at}" y="100%"><path class="axis" d="M0 0v5"/>'
        yield f'<text y="21" text-anchor="middle">{escape(label)}</text></svg>'


def _guide(guide: Guide, x: Scale, y: Scale) -> str:
    if guide.axis == "x":
        at = f"{100 * x.shares([guide.value])[0]:.1f}%"
        return f'<line x1="{at}" x2="{at}" y2="100%" {_pen(guide.style)}/>'
    at = f"{100 - 100 * y.shares([guide.value])[0]:.1f}%"
    return f'<line x2="100%" y1="{at}" y2="{at}" {_pen(guide.style)}/>'


def _stroke(line: Line, xs: Floats, ys: Floats, grid: Grid) -> str:
    pieces = (_path(across, up, grid) for across, up in _unbroken(xs, ys))
    return f'<path d="{"".join(pieces)}" {_pen(line.style)}/>'


def _band(line: Line, xs: Floats, y: Scale, grid: Grid) -> str:
    low, high = (line.low, line.high) if line.shape != "area" else ([0] * len(line.y), line.y)
    if low is None or high is None or low == high:
        return ""
    outlines = (
        _path(np.append(across, across[::-1]), np.append(highs, lows[::-1]), grid) + "z"
        for across, lows, highs in _unbroken(xs, y.shares(low), y.shares(high))
    )
    return f'<path class="band {line.style.colour}" d="{"".join(outlines)}"/>'


def _unbroken(*columns: Floats) -> list[list[Floats]]:
    known = ~np.isnan(columns).any(axis=0)
    if known.size and known.all():
        return [list(columns)]
    edges = np.flatnonzero(np.diff(known, prepend=False, append=False))
    return [
        [column[a:b] for column in columns] for a, b in zip(edges[::2], edges[1::2], strict=True)
    ]


def _path(xs: Floats, ys: Floats, grid: Grid) -> str:
    """Relative steps in whole units: short, and they compress well."""
    points = np.array((xs * grid[0], (1 - ys) * grid[1])).round().astype(int).T
    steps = " ".join(map(str, (points[1:] - points[:-1]).ravel().tolist())) or "0 0"
    return f"M{points[0, 0]} {points[0, 1]}l{steps}"


def marked_points(line: Line, order: int, x: Scale) -> list[int]:
    return _marked(line, order, x.shares(line.x))


def _marked(line: Line, order: int, xs: Floats) -> list[int]:
    """Every point of a scatter; on a curve just two, staggered so that lines' marks stay apart."""
    known = np.flatnonzero(~np.isnan(np.array(line.y, dtype=float)))
    if "points" in line.shape:
        return [int(index) for index in known]
    if not line.style.marker or not len(known):
        return []
    known = known[1:] if len(known) > 2 else known  # The first point lies on the axis.
    shares = xs[known]
    wanted = np.array([0.08, 0.58]) + 0.045 * (order % 9)
    return [int(known[np.abs(shares - at).argmin()]) for at in shares[0] + wanted * np.ptp(shares)]


def _markers(line: Line, order: int, xs: Floats, ys: Floats) -> str:
    points = _marked(line, order, xs)
    style = replace(line.style, marker=line.style.marker or "circle")
    return "".join(_marker(style, 100 * xs[at], 100 - 100 * ys[at]) for at in points)


def _marker(style: Style, x_percent: float, y_percent: float) -> str:
    if not style.marker:
        return ""
    shape = style.marker.removesuffix("-open")
    classes = f"marker {style.colour}{' open' if shape != style.marker else ''}"
    path = f'<path class="{classes}" d="{MARKER_PATHS[shape]}"/>'
    return f'<svg x="{x_percent:.1f}%" y="{y_percent:.1f}%">{path}</svg>'


def _pen(style: Style) -> str:
    return f'class="pen {style.colour} {style.dash}" stroke-width="{style.width}"'


def bar_parts(chart: Chart, label_characters: int = LINE_CHARACTERS) -> tuple[int, str]:
    """The height in pixels, and the bars. Rows are of one height, as plotly's will be."""
    labels = label_lines(chart.bars, label_characters)
    extra = LABEL_LINE_PIXELS * (max(map(len, labels), default=1) - 1)
    longest = max((bar.value or 0 for bar in chart.bars), default=0) or 1
    parts = []
    for row, (bar, lines) in enumerate(zip(chart.bars, labels, strict=True)):
        top, percent = row * (BAR_ROW_PIXELS + extra) + extra, 100 * (bar.value or 0) / longest
        for above, line in zip(reversed(range(len(lines))), lines, strict=True):
            y = top + 14 - above * LABEL_LINE_PIXELS
            parts.append(f'<text class="name" y="{y}">{escape(line)}</text>')
        if bar.value is not None:
            size = f'width="{max(percent, 0.3):.1f}%" height="14"'
            parts.append(f'<rect class="bar {bar.style.colour}" y="{top + 21}" {size} rx="2"/>')
        gap = 0 if bar.value is None else 7
        parts.append(
            f'<text x="{percent:.1f}%" dx="{gap}" y="{top + 32}">{escape(bar.text)}</text>'
        )
    return len(labels) * (BAR_ROW_PIXELS + extra), "".join(parts)
