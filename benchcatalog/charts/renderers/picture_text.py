"""The type and colours of a picture, which has no page to take them from."""

import re
import unicodedata

NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
# The light scheme of site.css. A test keeps the two the same.
COLOURS = {
    "paper": "#fcfbf8",
    "ink": "#1c1b19",
    "muted": "#5f5c55",
    "rule": "#dfdbd1",
    "accent": "#b3261e",
    "premium": "#6f6f7d",
    "series-0": "#0072b2",
    "series-1": "#d55e00",
    "series-2": "#009e73",
    "series-3": "#c2609a",
    "series-4": "#c48a00",
    "series-5": "#3aa0dc",
    "series-6": "#5b3a9b",
    "series-7": "#7d5a2b",
}
STYLE = "".join(f".{name}{{color:{colour}}}" for name, colour in COLOURS.items()) + (
    "svg svg{{overflow:visible}}"
    "text{{font-family:Roboto,Helvetica,Arial,sans-serif;fill:{muted}}}"
    ".name,.title,.summary{{fill:{ink}}}"
    ".title,.flag{{font-weight:bold}}"
    ".flag{{fill:{series-6}}}"
    ".paper{{fill:{paper}}}"
    ".grid{{stroke:{rule}}}"
    ".axis{{stroke:{muted}}}"
    ".pen{{fill:none;stroke:currentColor;stroke-linejoin:round}}"
    ".dash{{stroke-dasharray:8 5}}"
    ".dot{{stroke-dasharray:2 4}}"
    ".band{{fill:currentColor;fill-opacity:.14}}"
    ".bar,.marker{{fill:currentColor}}"
    ".marker.open{{fill:{paper};stroke:currentColor;stroke-width:1.5}}"
).format_map(COLOURS)


def text_pixels(text: str, size: int) -> float:
    """A little more than a sans-serif font needs, since SVG cannot wrap text by itself."""
    return size * sum(map(_ems, text))


def _ems(character: str) -> float:
    if character in "WM@%…mw" or unicodedata.east_asian_width(character) in "WF":
        return 0.95
    if character in " .,:;'!|()ijlft":
        return 0.3
    return 0.68 if character.isupper() else 0.56


def wrap(text: str, width_pixels: float, size: int, most: int | None = None) -> list[str]:
    """Lines that fit. If there would be more than `most`, the last ends in an ellipsis."""
    lines: list[str] = []
    rest = " ".join(text.split())
    while rest:
        is_last = len(lines) + 1 == most
        fitting = _fitting(rest, width_pixels / size)
        if fitting == len(rest):
            return [*lines, rest]
        if is_last:
            return [*lines, f"{rest[: fitting - 2]}…"]
        end = rest.rfind(" ", 1, fitting + 1)
        end = fitting if end < 0 else end
        lines.append(rest[:end])
        rest = rest[end:].lstrip()
    return lines


def _fitting(text: str, room_ems: float) -> int:
    for count, character in enumerate(text):
        if (room_ems := room_ems - _ems(character)) < 0:
            return count
    return len(text)
