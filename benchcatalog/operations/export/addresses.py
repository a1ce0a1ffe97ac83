"""The site's addresses, and the names of the files that stand for them."""

import re
from dataclasses import dataclass
from hashlib import sha256
from pathlib import PurePosixPath
from urllib.parse import parse_qsl, quote, unquote, urlencode, urljoin, urlsplit

from django.conf import settings

from benchcatalog.web.exporting import HOST, VARIANTS
from runs.rankings.filters import DEFAULT_ORDERING

Query = tuple[tuple[str, str], ...]

ORIGIN = f"https://{HOST}"
INDEX = "index.html"
CHART_PICTURE = re.compile(r"/charts/[-\w]+\.(png|svg)$")
LONGEST_NAME = 100
# A page with one of these is the same page as without.
DEFAULTS = {
    ("page", "1"),
    ("span", "whole"),
    ("min_capacity_gb", "0"),
    ("ordering", DEFAULT_ORDERING),
}
# A file host may run a file with another ending, or show it as a page of the site.
HARMLESS_ENDINGS = {
    *("csv", "fio", "gz", "json", "log", "txt", "zip"),
    *("avif", "gif", "jpeg", "jpg", "png", "webp"),
}
ENDINGS_BY_TYPE = {
    "text/html": "html",
    "application/json": "json",
    "image/jpeg": "jpg",
    "image/png": "png",
    "image/webp": "webp",
}


class ExportError(Exception):
    """Why nothing was exported, in words for the user."""


@dataclass(frozen=True)
class Address:
    """A page or file of the site, spelled in one way only."""

    path: str
    query: Query = ()

    @classmethod
    def of(cls, url: str) -> "Address":
        parts = urlsplit(url)
        pairs = parse_qsl(parts.query, keep_blank_values=True)
        # `v` only tells a browser that a script or style sheet has changed.
        kept = [pair for pair in pairs if pair not in DEFAULTS and pair[0] != "v"]
        return cls(unquote(parts.path) or "/", tuple(sorted(kept, key=lambda pair: pair[0])))

    @property
    def url(self) -> str:
        return f"{ORIGIN}{quote(self.path)}?{urlencode(self.query)}".removesuffix("?")

    @property
    def is_page(self) -> bool:
        return self.path.endswith("/") and not (self.is_chart_data or self.path.startswith("/api/"))

    @property
    def is_chart_data(self) -> bool:
        return self._choices != self.query

    @property
    def is_chart_picture(self) -> bool:
        return bool(CHART_PICTURE.search(self.path))

    @property
    def charted_page(self) -> "Address | None":
        """For a chart's picture or data, the page that has the chart."""
        if not (self.is_chart_picture or self.is_chart_data):
            return None
        return Address(CHART_PICTURE.sub("/", self.path), self._choices)

    @property
    def _choices(self) -> Query:
        return tuple(pair for pair in self.query if pair[0] not in ("csv", "plotly"))

    @property
    def subject(self) -> Query:
        """The parameters that choose what a page is about, such as the drives to compare."""
        return tuple(pair for pair in self.query if pair[0] not in VARIANTS)

    def file_name(self, content_type: str = "text/html", download_name: str = "") -> str:
        """`/runs/?page=2` is `runs/page.2/index.html`, and `/a.png?x=gb` is `a.x.gb.png`."""
        path = PurePosixPath(self.path.removeprefix("/api/v1").lstrip("/"))
        choice = _spelled(self._choices)
        if not self.path.endswith("/") and path.suffix:
            return str(path.with_stem(f"{path.stem}.{choice}") if choice else path)
        if download_name:
            return str(path / choice / _harmless(download_name))
        stem = "charts" if self.is_chart_data else "index"
        return str(path / choice / f"{stem}.{ENDINGS_BY_TYPE.get(content_type, 'txt')}")


def own_url(link: str, page: Address) -> str | None:
    """Where a link on that page leads, if into the site. Writers paste links with its host too."""
    try:
        parts = urlsplit(urljoin(page.url, link))
    except ValueError:
        return None
    is_own = parts.scheme in ("http", "https") and parts.hostname in (HOST, *settings.ALLOWED_HOSTS)
    return parts.geturl() if is_own and not link.startswith("#") else None


def link_to(file_name: str) -> str:
    """From the top of the export. A page goes by its folder."""
    is_index = PurePosixPath(file_name).name == INDEX
    return quote(file_name.removesuffix(INDEX) if is_index else file_name, safe="/,")


def checked_base_url(url: str) -> str:
    if not re.fullmatch(r"https?://(\[[0-9a-f:]+\]|[\w.-]+)(:\d+)?(/[\w.~%+@=,/-]*)?", url, re.I):
        raise ExportError(
            f"--base-url must be an address like https://example.org/ssd/, not {url!r}."
        )
    return f"{url.rstrip('/')}/"


def _spelled(query: Query) -> str:
    """No slug has a dot, so this is no other page's name."""
    name = ",".join(f"{name}.{value}" for name, value in query)
    is_plain = all(re.fullmatch(r"[a-z0-9_-]+", word) for pair in query for word in pair)
    if is_plain and len(name) <= LONGEST_NAME:
        return name
    return f"query.{sha256(urlencode(query).encode()).hexdigest()[:16]}"


def _harmless(name: str) -> str:
    """Some servers heed every ending in a name, and some hide names that start with `_` or `.`."""
    name = re.sub(r"[^A-Za-z0-9._-]", "_", name)[-LONGEST_NAME:].lstrip("._") or "file"
    stem, _, ending = name.rpartition(".")
    if not stem or ending.lower() not in HARMLESS_ENDINGS:
        stem, ending = name, "txt"
    return f"{re.sub(r'[.](?![0-9])', '_', stem)}.{ending}"
