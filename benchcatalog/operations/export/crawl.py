"""The export itself: following the site's links from its home page, and writing what they reach.

So whatever a public page links to is exported, and nothing else is.
"""

import fcntl
import re
import shutil
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from hashlib import sha256
from pathlib import Path

from django.conf import settings
from django.urls import reverse

from benchcatalog.charts.renderers.picture import as_png
from benchcatalog.mirrors.download import has_removal
from benchcatalog.mirrors.feed import latest_cursor
from benchcatalog.operations.export import links
from benchcatalog.operations.export.addresses import Address, ExportError, checked_base_url
from benchcatalog.operations.export.folder import Folder, Outcome
from benchcatalog.operations.export.links import File, Rewriter
from benchcatalog.operations.export.reader import Reader, Reply

TYPES_WITH_LINKS = ("text/html", "application/xml", "application/atom+xml", "application/json")
DAY_OF_DRAWING = re.compile(r'(class="source"[^<]*?) · \d+ \w+ \d{4}')


@dataclass(frozen=True)
class Report:
    files: Outcome
    # The links that became plain text, each with a page that had it.
    unlinked: dict[Address, Address]


def export_site(path: Path, base_url: str) -> Report:
    base_url = checked_base_url(base_url)
    with _scratch_folder() as scratch:
        folder = Folder(path, scratch / "draft")
        cursor = latest_cursor()
        crawl = Crawl(Reader(base_url), folder, scratch)
        crawl.run()
        rewriter = Rewriter(crawl.files, base_url)
        for address, text in crawl.texts.items():
            rewritten = rewriter.rewrite(text.read_bytes().decode(), address)
            folder.write(crawl.files[address].name, [rewritten.encode()])
        if has_removal(cursor, latest_cursor()):
            raise ExportError("Something was withdrawn or deleted meanwhile. Export again.")
        return Report(folder.commit(), rewriter.unlinked)


@contextmanager
def _scratch_folder() -> Iterator[Path]:
    """In the data folder, so that an export that is killed leaves nothing to be published."""
    scratch = Path(settings.FILE_UPLOAD_TEMP_DIR, "export")
    with scratch.with_suffix(".lock").open("a") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError as error:
            raise ExportError("Another export of this catalog is under way.") from error
        shutil.rmtree(scratch, ignore_errors=True)
        scratch.mkdir()
        try:
            yield scratch
        finally:
            shutil.rmtree(scratch, ignore_errors=True)


class Crawl:
    def __init__(self, reader: Reader, folder: Folder, scratch: Path) -> None:
        self._reader, self._folder, self._scratch = reader, folder, scratch
        self.files: dict[Address, File] = {}
        # What has links waits on disk until it is known where each of them leads.
        self.texts: dict[Address, Path] = {}
        self._waiting = deque(Address(reverse(name)) for name in ("home", "sitemap"))
        self._seen = set(self._waiting)
        self._chart_data: dict[tuple[str, bytes], File] = {}

    def run(self) -> None:
        while self._waiting:
            asked = self._waiting.popleft()
            if asked in self.files:
                continue
            if found := self._reader.get(_as_svg(asked)):
                address, reply = found
                if asked.is_chart_picture:
                    address = asked
                if address not in self.files:
                    self._store(address, reply)
                self.files[asked] = self.files[address]

    def _store(self, address: Address, reply: Reply) -> None:
        file = File(address.file_name(reply.content_type, reply.download_name), reply.download_name)
        self.files[address] = file
        if address.is_chart_picture:
            self._store_picture(file.name, reply.text)
        elif address.is_chart_data:
            # Most of a page's charts are the same in each of its variants.
            content = b"".join(reply.blocks())
            key = address.path, sha256(reply.download_name.encode() + content).digest()
            self.files[address] = self._chart_data.setdefault(key, file)
            if self.files[address] is file:
                self._folder.write(file.name, [content])
        elif reply.content_type in TYPES_WITH_LINKS and not reply.download_name:
            self._store_text(address, reply)
        else:
            self._folder.write(file.name, reply.blocks())

    def _store_picture(self, name: str, svg: str) -> None:
        """A picture says when it was drawn, which alone is no reason to draw it again."""
        shows = sha256(DAY_OF_DRAWING.sub(r"\1", svg).encode()).hexdigest()
        if not self._folder.keep_picture(name, shows):
            image = as_png(svg) if name.endswith(".png") else svg.encode()
            self._folder.write(name, [image], shows)

    def _store_text(self, address: Address, reply: Reply) -> None:
        text, found = reply.text, []
        if reply.content_type == "text/html":
            text = links.without_forms(text)
            found = [each for each in links.links_in(text, address) if _follows(address, each)]
        # The API's links would lead through all of the API.
        if reply.content_type != "application/json":
            found += links.citations_in(text)
        self.texts[address] = self._scratch / str(len(self.texts))
        self.texts[address].write_bytes(text.encode())
        for each in found:
            if each in self._seen:
                continue
            self._seen.add(each)
            if chart := self._reader.get_chart(_as_svg(each), address, reply):
                self._store(each, chart)
            else:
                self._waiting.append(each)


def _follows(page: Address, link: Address) -> bool:
    """A comparison leads to no other comparison, or there would be one for each set of drives."""
    return not (link.is_page and page.subject) or link.subject in ((), page.subject)


def _as_svg(address: Address) -> Address:
    """The export makes its own PNGs, so that it leaves the site's limits and cache alone."""
    if not address.is_chart_picture:
        return address
    return replace(address, path=f"{address.path[:-3]}svg")
