"""What a writer compares, and on which axes: read from addresses or words, and written as words."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Self
from urllib.parse import parse_qsl

from benchcatalog.articles.models import Article
from benchcatalog.web.choices import ChoicesForm

RECORD_ADDRESS = re.compile(r"/(drive|run)s/([-\w]+)")
KNOWN_NAMES = {"drive", "run", "hide", *ChoicesForm.base_fields}


@dataclass(frozen=True)
class Selection:
    """The parameters of a comparison's address. As words: `a-drive run=12 x=gb`."""

    parameters: list[tuple[str, str]]

    @classmethod
    def read(cls, text: str) -> Self:
        return cls(list(dict.fromkeys(_parameters_in(text.lower()))))

    @classmethod
    def of(cls, article: Article) -> Self:
        entries = article.entries.filter(chosen=True, drive__isnull=False)
        compared = [
            ("run", str(entry.run_id)) if entry.of_one_run else ("drive", entry.drive.slug)
            for entry in entries.select_related("drive").prefetch_related("kept_runs")
            if entry.drive and (entry.run_id or not entry.of_one_run)
        ]
        return cls([*compared, *sorted(article.chart_options.items())])

    def __str__(self) -> str:
        return " ".join(
            value if name == "drive" else f"{name}={''.join(value.split())}"
            for name, value in self.parameters
        )

    def all(self, wanted: str) -> list[str]:
        return [value for name, value in self.parameters if name == wanted]

    @property
    def compared(self) -> list[list[str]]:
        return [self.all("drive"), self.all("run"), self.all("hide")]

    @property
    def chart_options(self) -> dict[str, str]:
        return {n: value for n, value in self.parameters if n not in ("drive", "run", "hide")}


def _parameters_in(text: str) -> Iterator[tuple[str, str]]:
    for word in re.sub(r"\s*=\s*", "=", text).split():
        if in_query := _known(parse_qsl(word.partition("?")[2].partition("#")[0])):
            yield from in_query
        record = RECORD_ADDRESS.search(word.partition("?")[0])
        # A drive's page can lay some of its runs over each other, and then those are meant.
        if record and "run" not in dict(in_query):
            yield record[1], record[2]
        if not (in_query or record):
            yield from map(_parameter, filter(None, re.split("[,;]", word)))


def _known(parameters: Iterable[tuple[str, str]]) -> list[tuple[str, str]]:
    return [each for each in parameters if each[0] in KNOWN_NAMES]


def _parameter(word: str) -> tuple[str, str]:
    name, is_named, value = word.partition("=")
    return (name, value) if is_named and name.isidentifier() else ("drive", word)
