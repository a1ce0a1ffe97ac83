"""The manual's pages, and the links, headings and commands in them."""

import re
from functools import cache
from pathlib import Path

from markdown_it import MarkdownIt

REPOSITORY = Path(__file__).parents[2]
GUIDES = ["README.md", *sorted(f"docs/{each.name}" for each in REPOSITORY.glob("docs/*.md"))]
PAGES = [*GUIDES, "CHANGELOG.md"]
# An indented block is shell too. Output and files need a fence with a language, such as `text`.
SHELL = ("", "sh", "bash", "shell")


@cache
def tokens(page):
    blocks = MarkdownIt("commonmark").enable("table").parse((REPOSITORY / page).read_text())
    return [each for block in blocks for each in (block, *(block.children or []))]


def links(page):
    for token in tokens(page):
        if token.type in ("link_open", "image"):
            yield token.attrs.get("href") or token.attrs["src"]
        elif token.type in ("html_block", "html_inline"):
            yield from re.findall(r'(?:href|src)="([^"]*)"', token.content)


def anchors(page):
    """As GitHub makes them from headings."""
    found = tokens(page)
    titles = [found[i + 1].content for i, each in enumerate(found) if each.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def code_spans(page):
    return [token.content for token in tokens(page) if token.type == "code_inline"]


def examples(page):
    """Each shell command and each Python program, in order, as its language and its code."""
    for token in tokens(page):
        if token.type in ("code_block", "fence") and token.info in SHELL:
            yield from (("sh", command) for command in _commands(token.content))
        elif token.type == "fence" and token.info == "python":
            yield "python", token.content


def _commands(script):
    """Without comments. A command goes on after a backslash, and inside single quotes."""
    command = ""
    for line in re.sub(r"\s*\\\n\s*", " ", script).splitlines():
        command += re.sub(r"(^|\s+)# .*", "", line) + "\n"
        if command.count("'") % 2 == 0:
            if command.strip():
                yield command.strip()
            command = ""
    assert not command, f"a quote is left open in: {command}"
