"""A chart as a picture that stands alone, with everything that a page would say around it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from html import escape
from importlib.metadata import distribution
from itertools import accumulate

from benchcatalog.charts.description import Chart
from benchcatalog.charts.renderers import svg
from benchcatalog.charts.renderers.picture_text import NOT_IN_XML, STYLE, text_pixels, wrap

# Laid out at this size and drawn half as large again, so that text stays legible in a forum.
WIDTH, HEIGHT, ZOOM = 800, 420, 1.5
MARGIN = 24
INNER_WIDTH = WIDTH - 2 * MARGIN
Y_LABEL_PIXELS = 46
PLOT_PIXELS = 250
LEAST_PLOT_PIXELS = 120
# The lowest plot, with its axes' titles and two rows of legend.
LEAST_CHART_PIXELS = 170
LINE_PIXELS = 15
KEY_PIXELS = 34
BAR_LABEL_CHARACTERS = 110
SIMULATED = "SIMULATED: drives marked so are invented, and their figures were not measured"
# Roboto has Latin, Greek and Cyrillic letters, and the signs below this code point.
BEYOND_ROBOTO = 0x2200


@dataclass(frozen=True)
class Imprint:
    """Who published the picture, where and when."""

    site_name: str
    address: str
    drawn_on: date
    simulated: bool = False


@dataclass(frozen=True)
class Block:
    """A strip of the picture, drawn as if it were at the top left."""

    height: float
    svg: str


def chart_image(chart: Chart, imprint: Imprint) -> str:
    """As tall as its legend and notes need."""
    top = _heading(chart.title, chart.subtitle, imprint, most_lines=3)
    notes = _lines(" ".join([*chart.caveats, *chart.notes]), "note", 11)
    blocks = [*top, *_body(chart, PLOT_PIXELS), notes]
    return _document(
        blocks, imprint, max(HEIGHT, _height([*blocks, _footer(imprint)]) + 2 * MARGIN)
    )


def preview_image(title: str, summary: str, chart: Chart | None, imprint: Imprint) -> str:
    """1200 × 630, for a link's preview. What does not fit is left to the page."""
    top = [*_heading(title, "", imprint, most_lines=2), _lines(summary, "summary", 14, most=4)]
    if not chart:
        return _document(top, imprint, HEIGHT)
    caveats = _lines(" ".join(chart.caveats), "note", 11)
    free = HEIGHT - 1.75 * MARGIN - _height([*top, _footer(imprint)])
    # A chart is never drawn without all its caveats and credits.
    if (room := free - caveats.height) < LEAST_CHART_PIXELS:
        most = int(free) // LINE_PIXELS
        said = [_lines(" ".join(chart.caveats), "note", 11, most)] if most > 0 else []
        return _document([*top, *said], imprint, HEIGHT)
    whole = len(chart.bars) + len(chart.lines)
    if not chart.x:
        chart = replace(chart, bars=chart.bars[: int(room - LINE_PIXELS) // svg.BAR_ROW_PIXELS])
    elif room - _height(_body(chart, 0)) < LEAST_PLOT_PIXELS:
        # The drives that the summary names must stay in the picture below it.
        named_first = sorted(chart.lines, key=lambda line: line.label.split(" (")[0] not in summary)
        fewer = [replace(chart, guides=[], lines=named_first[:count]) for count in (4, 3, 2)]
        fitting = (
            each for each in fewer if room - _height(_body(each, 0)) >= LEAST_PLOT_PIXELS / 2
        )
        chart = next(fitting, fewer[-1])
    if (shown := len(chart.bars) + len(chart.lines)) < whole:
        chart = replace(
            chart, y=replace(chart.y, title=f"{shown} of {whole} shown: {chart.y.title}")
        )
    plot_pixels = max(room - _height(_body(chart, 0)), LEAST_PLOT_PIXELS / 2)
    return _document([*top, *_body(chart, round(plot_pixels)), caveats], imprint, HEIGHT)


def as_png(image: str) -> bytes:
    # Imported here, so that a process that draws no picture does not hold it.
    import resvg_py

    font = distribution("fontpkg-roboto").locate_file("fontpkg_roboto/files/Roboto[wdth,wght].ttf")
    return resvg_py.svg_to_bytes(
        svg_string=image,
        font_files=[str(font)],
        skip_system_fonts=ord(max(image)) < BEYOND_ROBOTO,
    )


def _height(blocks: Sequence[Block]) -> float:
    return sum(block.height for block in blocks)


def _document(blocks: Sequence[Block], imprint: Imprint, height: float) -> str:
    height += height % 2
    tops = accumulate((block.height for block in blocks), initial=MARGIN * 0.75)
    footer = _footer(imprint)
    foot = height - footer.height - 8
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height:g}" '
        f'width="{WIDTH * ZOOM:g}" height="{height * ZOOM:g}" font-size="12">',
        f"<style>{STYLE}</style>",
        '<rect class="paper" width="100%" height="100%"/>',
        *(
            f'<g transform="translate({MARGIN} {top:g})">{block.svg}</g>'
            for top, block in zip(tops, blocks, strict=False)
        ),
        f'<path class="grid" d="M{MARGIN} {foot - 7:g}h{INNER_WIDTH}"/>',
        f'<g transform="translate({MARGIN} {foot:g})">{footer.svg}</g>',
        "</svg>",
    ]
    return NOT_IN_XML.sub("", "".join(parts))


def _footer(imprint: Imprint) -> Block:
    """The address is never cut short, or it would lead to another chart."""
    drawn = f"{imprint.drawn_on.day} {imprint.drawn_on:%b %Y}"
    text = f"{imprint.site_name} · {drawn} · {imprint.address}"
    return _lines(text, "source", 11 if text_pixels(text, 11) < 2 * INNER_WIDTH else 9)


def _heading(title: str, subtitle: str, imprint: Imprint, most_lines: int) -> list[Block]:
    blocks = [_lines(title, "title", 20, most=most_lines), _lines(subtitle, "summary", 13)]
    return [_lines(SIMULATED, "flag", 12), *blocks] if imprint.simulated else blocks


def _lines(text: str, css_class: str, size: int, most: int | None = None) -> Block:
    lines, step = wrap(text, INNER_WIDTH, size, most), round(size * 1.35)
    drawn = (
        f'<text class="{css_class}" y="{size + step * row}" font-size="{size}">'
        f"{escape(line)}</text>"
        for row, line in enumerate(lines)
    )
    return Block(step * len(lines) + 2 if lines else 0, "".join(drawn))


def _body(chart: Chart, plot_pixels: int) -> list[Block]:
    axis_title = Block(24, f'<text y="16">{escape(str(chart.y))}</text>')
    if not chart.x:
        height, bars = svg.bar_parts(chart, BAR_LABEL_CHARACTERS)
        width = INNER_WIDTH - svg.BAR_TEXT_PIXELS
        return [axis_title, Block(height, f'<svg width="{width}" height="{height}">{bars}</svg>')]
    size = INNER_WIDTH - Y_LABEL_PIXELS - 12, max(plot_pixels, 1)
    plot = (
        f'<svg x="{Y_LABEL_PIXELS}" y="4" width="{size[0]}" height="{size[1]}">'
        f"{svg.plot_parts(chart, chart.x, size) if plot_pixels else ''}</svg>"
        f'<text x="{INNER_WIDTH}" y="{plot_pixels + 41}" text-anchor="end">'
        f"{escape(str(chart.x))}</text>"
    )
    return [axis_title, Block(plot_pixels + 46, plot), *_legend(chart)]


def _legend(chart: Chart) -> Iterator[Block]:
    row, x = "", 0.0
    for item in chart.legend:
        label = wrap(item.label, INNER_WIDTH - KEY_PIXELS, 12, most=1)[0]
        width = KEY_PIXELS + text_pixels(label, 12)
        if row and x + width > INNER_WIDTH:
            yield Block(LINE_PIXELS + 2, row)
            row, x = "", 0
        key = svg.key_svg(item).replace("<svg", f'<svg x="{x:.0f}" width="28" height="14"', 1)
        row += f'{key}<text class="name" x="{x + KEY_PIXELS:.0f}" y="11">{escape(label)}</text>'
        x += width + 14
    if row:
        yield Block(LINE_PIXELS + 8, row)
