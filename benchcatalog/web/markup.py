"""Markdown as pages show it, and the lines in an article that place a chart."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING

from django.utils.html import escape, format_html
from django.utils.safestring import SafeString, mark_safe

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

CHART_LINE = re.compile(r"\[chart:([^\]\n]*)\]", re.IGNORECASE)


@dataclass(frozen=True)
class ChartLine:
    """Such as `[chart: write-cliff span=opening]`, in a paragraph of its own."""

    name: str
    options: dict[str, str]
    line_number: int


@cache
def _markdown() -> "MarkdownIt":
    # Imported here, so that a site without any Markdown does not hold it.
    from markdown_it import MarkdownIt

    # No HTML. No pictures either, which would tell another host who reads the page.
    parser = MarkdownIt("commonmark", {"html": False})
    parser.add_render_rule("image", _picture_as_link)
    return parser.enable(["table", "strikethrough"])


def _picture_as_link(_renderer: object, tokens: Sequence["Token"], index: int, *_: object) -> str:
    address = tokens[index].attrs["src"]
    if str(address).lower().startswith("data:"):
        return escape(tokens[index].content)
    return format_html('<a href="{}">{}</a>', address, tokens[index].content or address)


def render_markdown(text: str) -> SafeString:
    return _render(_parse(text))


def pieces_of(text: str) -> list[SafeString | ChartLine]:
    """An article's text as stretches of HTML, with its charts between them."""
    tokens, start = _parse(text), 0
    pieces: list[SafeString | ChartLine] = []
    for index in range(len(tokens)):
        if charts := _chart_lines(tokens, index):
            pieces += [_render(tokens[start : index - 1]), *charts]
            start = index + 2
    return [piece for piece in [*pieces, _render(tokens[start:])] if piece]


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


def opening_of(text: str) -> str:
    """The first paragraph, as plain text."""
    tokens = _parse(text)
    for index, token in enumerate(tokens):
        if _is_paragraph(tokens, index) and not _chart_lines(tokens, index):
            parts = (" " if "break" in each.type else each.content for each in token.children or [])
            return "".join(parts)
    return ""


def _parse(text: str) -> list["Token"]:
    tokens = _markdown().parse(text)
    # The page has the one first-level heading.
    for token in tokens:
        if token.tag == "h1":
            token.tag = "h2"
    return tokens


def _render(tokens: list["Token"]) -> SafeString:
    parser = _markdown()
    html: str = parser.renderer.render(tokens, parser.options, {})
    return mark_safe(html)


def _is_paragraph(tokens: list["Token"], index: int) -> bool:
    """Whether this token is the text of a paragraph that is in no list or quotation."""
    token = tokens[index]
    return (
        token.type == "inline" and token.level == 1 and tokens[index - 1].type == "paragraph_open"
    )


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
        options = dict(word.partition("=")[::2] for word in words)
        lines.append(ChartLine(name, options, token.map[0] + 1))
    return lines
