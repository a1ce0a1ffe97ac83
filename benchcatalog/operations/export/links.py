"""Finding the links in a page, feed or JSON file, and pointing them at the exported files.

Patterns suffice, because templates and Markdown escape every `<` and `"` in what users write.
"""

import html
import posixpath
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from urllib.parse import parse_qs, urlsplit

from benchcatalog.operations.export.addresses import ORIGIN, Address, link_to, own_url

FORM = re.compile(r"<form\b.*?</form>", re.DOTALL)
ANCHOR = re.compile(r'<a\s[^>]*?href="([^"]*)"[^>]*>(.*?)</a>', re.DOTALL)
IMAGE = re.compile(r'<img\s[^>]*?src="([^"]*)"[^>]*>')
ATTRIBUTE = re.compile(r'(?<=\s)(href|src|srcset|data-(?:picture|plotly|figures))="([^"]*)"')
# As in a feed, or in the text that shares a chart, where it may be escaped twice.
FULL_URL = re.compile(rf"""{re.escape(ORIGIN)}/(?:[^\s"'<>\[\]()\\&]|&(?!quot;|[gl]t;|#))*""")
SITEMAP_ENTRY = re.compile(r"<url><loc>([^<]*)</loc>.*?</url>")
JSON_URL = re.compile(f'"({FULL_URL.pattern})"')


@dataclass(frozen=True)
class File:
    name: str
    # Set for a download. A plain file server sends no header to say that it is one.
    download_name: str = ""


def without_forms(page: str) -> str:
    return FORM.sub("", page)


def links_in(page: str, address: Address) -> Iterator[Address]:
    for attribute, value in ATTRIBUTE.findall(page):
        for link, _ in _links_of(attribute, value):
            if url := own_url(html.unescape(link), address):
                yield Address.of(url)


def citations_in(text: str) -> Iterator[Address]:
    """The addresses that are given in full, for use away from the site."""
    return (Address.of(_unescaped(url)) for url in FULL_URL.findall(text))


class Rewriter:
    """Links become relative, so that the folder works anywhere. Citations get the base URL."""

    def __init__(self, files: Mapping[Address, File], base_url: str) -> None:
        self.files, self.base_url = files, base_url
        # The addresses that were linked to and have no file, each with a page that names it.
        self.unlinked: dict[Address, Address] = {}

    def rewrite(self, text: str, address: Address) -> str:
        name = self.files[address].name
        if name.endswith(".html"):
            text = ANCHOR.sub(lambda found: self._anchor(found, address), text)
            text = IMAGE.sub(lambda found: "" if self._dead(found[1], address) else found[0], text)
            text = ATTRIBUTE.sub(lambda found: self._attribute(found, address), text)
        elif name.endswith(".json"):
            text = JSON_URL.sub(lambda found: found[0] if self._file(found[1]) else "null", text)
        else:
            text = SITEMAP_ENTRY.sub(lambda found: found[0] if self._file(found[1]) else "", text)
        return FULL_URL.sub(self._citation, text)

    def _file(self, url: str) -> File | None:
        return self.files.get(Address.of(_unescaped(url)))

    def _own_url(self, link: str, page: Address) -> str | None:
        """A link that already has the published address is right as it is."""
        link = html.unescape(link)
        return None if link.startswith(self.base_url) else own_url(link, page)

    def _dead(self, link: str, page: Address) -> bool:
        if not (url := self._own_url(link, page)) or self._file(url):
            return False
        self.unlinked.setdefault(Address.of(url), page)
        return True

    def _anchor(self, found: re.Match[str], page: Address) -> str:
        if self._dead(found[1], page):
            return found[2]
        file = self._file(url) if (url := self._own_url(found[1], page)) else None
        if not file or not file.download_name or re.match(r"<a\s[^>]*\sdownload\b", found[0]):
            return found[0]
        return f'<a download="{html.escape(file.download_name)}"{found[0][2:]}'

    def _attribute(self, found: re.Match[str], page: Address) -> str:
        links = (self._relative(link, page) + rest for link, rest in _links_of(found[1], found[2]))
        return f'{found[1]}="{", ".join(links)}"'

    def _relative(self, link: str, page: Address) -> str:
        if not (url := self._own_url(link, page)) or not (file := self._file(url)):
            return link
        start = posixpath.dirname(self.files[page].name)
        path = link_to(posixpath.relpath(f"/{file.name}", f"/{start}")) or "./"
        return path + html.escape(_ending_of(url))

    def _citation(self, found: re.Match[str]) -> str:
        file = self._file(found[0])
        return self.base_url + (link_to(file.name) + _ending_of(found[0]) if file else "")


def _links_of(attribute: str, value: str) -> list[tuple[str, str]]:
    """Each with what follows it: a `srcset` has several links, and a width after each."""
    return re.findall(r"([^\s,]+)([^,]*)", value) if attribute == "srcset" else [(value, "")]


def _unescaped(url: str) -> str:
    return re.sub("&(amp;)+", "&", url)


def _ending_of(url: str) -> str:
    """What a file server ignores and a browser needs: a script's version, and the fragment."""
    parts = urlsplit(url)
    version = "".join(f"?v={each}" for each in parse_qs(parts.query).get("v", [])[:1])
    return version + (f"#{parts.fragment}" if parts.fragment else "")
