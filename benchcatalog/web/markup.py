"""Markdown as pages show it, and the lines in an article that place a chart."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any

from django.utils.html import escape, format_html
from django.utils.safestring import SafeString, mark_safe

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

CHART_LINE = re.compile(r"\[chart:([^\]\n]*)\]", re.IGNORECASE)
FOOTNOTE_MARK = re.compile(r"\[\^[^\]\s]+\]")

# The width and height of each picture that may be shown, by its address.
PhotoSizes = Mapping[str, tuple[int, int]]


@dataclass(frozen=True)
class ChartLine:
    """Such as `[chart: write-cliff span=opening]`, in a paragraph of its own."""

    name: str
    words: list[tuple[str, str]]
    line_number: int

    @property
    def options(self) -> dict[str, str]:
        return dict(self.words)

    def values_of(self, option: str) -> list[str]:
        """An option may be repeated, as in an address, or list its values with commas."""
        given = ",".join(value for name, value in self.words if name == option)
        return [value for value in given.split(",") if value]


@cache
def _markdown() -> "MarkdownIt":
    # Imported here, so that a site without any Markdown does not hold it.
    from markdown_it import MarkdownIt
    from mdit_py_plugins.footnote import footnote_plugin

    parser = MarkdownIt("commonmark", {"html": False}).use(footnote_plugin, inline=False)
    parser.add_render_rule("image", _picture)
    return parser.enable(["table", "strikethrough"])


def _picture(renderer: Any, tokens: Sequence["Token"], index: int, options: Any, env: Any) -> str:
    """Any but the site's own photo is a link, or it would tell another host who reads the page."""
    token = tokens[index]
    address, words = str(token.attrs["src"]), token.children or []
    if size := env["photos"].get(address):
        image = format_html(
            '<img src="{}" alt="{}" width="{}" height="{}" loading="lazy">',
            *(address, _plain(words) or "Photo", *size),
        )
        if not (words and token.meta.get("is_figure")):
            return image
        return f"{image}<figcaption>{renderer.renderInline(words, options, env)}</figcaption>"
    if address.lower().startswith("data:"):
        return escape(token.content)
    return format_html('<a href="{}">{}</a>', address, token.content or address)


def render_markdown(text: str) -> SafeString:
    return _render(_parse(text), {})


def pieces_of(text: str, photos: PhotoSizes) -> list[SafeString | ChartLine]:
    """An article's text as stretches of HTML, with its charts between them."""
    tokens, start = _parse(text), 0
    pieces: list[SafeString | ChartLine] = []
    for index in range(len(tokens)):
        if charts := _chart_lines(tokens, index):
            pieces += [_render(tokens[start : index - 1], photos), *charts]
            start = index + 2
        elif (picture := _lone_picture(tokens, index)) and picture.attrs["src"] in photos:
            tokens[index - 1].tag = tokens[index + 1].tag = "figure"
            picture.meta["is_figure"] = True
    return [piece for piece in [*pieces, _render(tokens[start:], photos)] if piece]


def misplaced_chart_lines(text: str) -> list[int]:
    """The numbers of the lines on which a paragraph has a chart among other text."""
    tokens = _parse(text)
    return [
        token.map[0] + 1
        for index, token in enumerate(tokens)
        if token.map
        and any(
            each.type == "text" and CHART_LINE.search(each.content) for each in token.children or []
        )
        and not _chart_lines(tokens, index)
    ]


def pictures_in(text: str) -> list[tuple[int, str]]:
    """The line on which each picture's paragraph starts, and its address."""
    return [
        (number, str(each.attrs["src"]))
        for number, each in _inline_parts(_parse(text))
        if each.type == "image"
    ]


def footnote_problems(text: str) -> Iterator[str]:
    found: dict[str, Any] = {}
    for number, each in _inline_parts(_markdown().parse(text, found)):
        if each.type == "text":
            for mark in FOOTNOTE_MARK.findall(each.content):
                yield f"Line {number}: the footnote {mark} needs a line that starts “{mark}:”."
    # The plugin leaves such a footnote out of the page, and marks it with -1.
    for label, position in found.get("footnotes", {}).get("refs", {}).items():
        if position < 0:
            yield f"The footnote [^{label.removeprefix(':')}] is not referred to in the text."


def opening_of(text: str) -> str:
    """The first paragraph, as plain text."""
    tokens = _parse(text)
    for index, token in enumerate(tokens):
        if _is_paragraph(tokens, index) and not _chart_lines(tokens, index):
            words = [each for each in token.children or [] if each.type != "image"]
            if opening := _plain(words).strip():
                return opening
    return ""


def _plain(parts: Sequence["Token"]) -> str:
    return "".join(" " if "break" in each.type else each.content for each in parts)


def _inline_parts(tokens: list["Token"]) -> Iterator[tuple[int, "Token"]]:
    number = 1
    for token in tokens:
        number = token.map[0] + 1 if token.map else number
        yield from ((number, each) for each in token.children or [])


def _parse(text: str) -> list["Token"]:
    tokens = _markdown().parse(text)
    # The page has the one first-level heading.
    for token in tokens:
        if token.tag == "h1":
            token.tag = "h2"
    return tokens


def _render(tokens: list["Token"], photos: PhotoSizes) -> SafeString:
    parser = _markdown()
    html: str = parser.renderer.render(tokens, parser.options, {"photos": photos})
    return mark_safe(html)


def _is_paragraph(tokens: list["Token"], index: int) -> bool:
    """Whether this token is the text of a paragraph that is in no list or quotation."""
    token = tokens[index]
    return (
        token.type == "inline" and token.level == 1 and tokens[index - 1].type == "paragraph_open"
    )


def _lone_picture(tokens: list["Token"], index: int) -> "Token | None":
    parts = tokens[index].children or []
    is_alone = _is_paragraph(tokens, index) and [each.type for each in parts] == ["image"]
    return parts[0] if is_alone else None


def _chart_lines(tokens: list["Token"], index: int) -> list[ChartLine]:
    token = tokens[index]
    if (
        not (_is_paragraph(tokens, index) and token.map)
        or CHART_LINE.sub("", token.content).strip()
    ):
        return []
    lines = []
    for found in CHART_LINE.finditer(token.content):
        name, *words = re.sub(r"\s*=\s*", "=", found[1].lower()).split() or [""]
        options = [word.partition("=")[::2] for word in words]
        lines.append(ChartLine(name, options, token.map[0] + 1))
    return lines
