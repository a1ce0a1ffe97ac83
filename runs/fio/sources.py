"""Files, folders and archives as named streams. Nothing is ever unpacked to disk."""

import bz2
import gzip
import io
import lzma
import os
import re
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, Any

from runs.fio.limits import Budget
from runs.fio.records import BadFileError, InputError, Skipped

Visitor = Callable[[str, io.BufferedReader], None]

HEAD_BYTES = 8192
ZIP_START = b"PK\x03\x04"
# A workbook is a zip too. The name of its first entry, 30 bytes in, tells it from an archive.
WORKBOOK_START = re.compile(rb"(?s)PK\x03\x04.{26}(?:\[Content_Types\]\.xml|_rels/|docProps/|xl/)")
MAX_NESTING = 4
MAX_TAR_HEADER_BYTES = 2**16
DECOMPRESSORS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"\xfd7zXZ\x00": lzma.open,
    b"BZh9": bz2.open,
}
DAMAGE = (OSError, EOFError, zlib.error, lzma.LZMAError, tarfile.TarError, zipfile.BadZipFile)
# zipfile raises these for a password, an unknown method and a garbled name.
UNSUPPORTED_ZIP = (RuntimeError, NotImplementedError, UnicodeDecodeError)
LINKED_FOLDER = "is a link to a folder, which is read only if you name it itself"
CLUTTER = re.compile(r"/(\._[^/]*|\.DS_Store|Thumbs\.db|desktop\.ini|__MACOSX/.*|\.git/.*)$")


@dataclass(frozen=True)
class Source:
    """A file as the user gave it."""

    name: str
    size_bytes: int
    open: Callable[[], IO[bytes]]


def sources_at(paths: Iterable[Path], unread: list[Skipped] | None = None) -> list[Source]:
    """The files at and under these paths, named from the folder that holds them all.

    The folders that it does not enter are added to `unread`.
    """
    unread = [] if unread is None else unread
    given = [Path(os.path.normpath(path.absolute())) for path in paths]
    # On Windows, paths on two drives have no folder in common.
    is_one_tree = len({path.anchor.lower() for path in given}) == 1
    root = os.path.commonpath([path.parent for path in given]) if is_one_tree else ""
    sizes_bytes = dict(pair for path in given for pair in _files_at(path, unread))
    return [
        Source(_name_below(root, file), size_bytes, partial(io.FileIO, file))
        for file, size_bytes in sizes_bytes.items()
    ]


def _name_below(root: str, file: str) -> str:
    return printable(file[len(root) :].replace(os.sep, "/").lstrip("/"))


def sources_in(bundle: zipfile.ZipFile) -> list[Source]:
    return [
        Source(entry.filename, entry.file_size, partial(bundle.open, entry))
        for entry in bundle.infolist()
    ]


def _files_at(path: Path, unread: list[Skipped]) -> list[tuple[str, int]]:
    """Each file's path and size."""
    if path.is_dir():
        return sorted(_files_under(str(path), unread))
    if path.is_file():
        return [(str(path), path.stat().st_size)]
    # The shells of Windows leave a pattern such as *.log to the program.
    if os.name == "nt" and "*" in path.name and (matches := sorted(path.parent.glob(path.name))):
        return [pair for each in matches for pair in _files_at(each, unread)]
    cause = "not a regular file or folder" if path.exists() else "no such file or folder"
    raise InputError(f"{path}: {cause}")


def _files_under(folder: str, unread: list[Skipped]) -> Iterator[tuple[str, int]]:
    # pathlib takes four times as long over the thousands of files in a sweep.
    try:
        with os.scandir(folder) as entries:
            for entry in entries:
                if entry.is_dir(follow_symlinks=False):
                    yield from _files_under(entry.path, unread)
                elif entry.is_file():
                    yield entry.path, entry.stat().st_size
                elif entry.is_dir():
                    unread.append(Skipped(printable(entry.path), LINKED_FOLDER))
    except PermissionError:
        # Such as lost+found, when the folder is a whole disk.
        unread.append(Skipped(printable(folder), "is a folder that you may not read"))
    except OSError as error:
        raise InputError(f"{error.filename}: {error.strerror}") from error


def printable(name: str) -> str:
    return name if name.isprintable() else "".join(c if c.isprintable() else "?" for c in name)


def is_clutter(name: str) -> bool:
    return CLUTTER.search(f"/{name}") is not None


def safe_name(name: str) -> str:
    """A relative path with forward slashes, or a refusal of one that leaves its folder."""
    path = printable(name).replace("\\", "/")
    if re.match(r"/|[A-Za-z]:/", path) or ".." in path.split("/"):
        raise BadFileError(f"holds a path that leads outside its folder: {path}")
    return "/".join(part for part in path.split("/") if part not in ("", "."))


def visit_files(source: Source, budget: Budget, visitor: Visitor) -> None:
    """Call the visitor for the source itself, or for each file inside it."""
    try:
        with source.open() as stream:
            _Unpacker(budget, visitor).visit(source.name, stream, source.size_bytes, nesting=0)
    except PermissionError as error:
        raise BadFileError("no permission to read it") from error
    except DAMAGE as error:
        raise BadFileError(f"is damaged or cut short ({error})") from error


class _ForwardStream(io.RawIOBase):
    """Counts what is read, and hides seeking, which would restart a decompressor."""

    def __init__(self, stream: IO[bytes], on_read: Callable[[int], None] | None = None) -> None:
        self.stream = stream
        self.on_read = on_read

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self.stream.read(len(buffer))
        buffer[: len(data)] = data
        if self.on_read:
            self.on_read(len(data))
        return len(data)


class _BoundedTarInfo(tarfile.TarInfo):
    def _proc_member(self, archive: tarfile.TarFile) -> Any:
        # tarfile reads an extended header into memory, whatever size it claims.
        if not self.isfile() and self.size > MAX_TAR_HEADER_BYTES:
            raise BadFileError("holds an oversized tar header")
        return super()._proc_member(archive)  # type: ignore[misc]


@dataclass
class _Unpacker:
    budget: Budget
    visitor: Visitor

    def visit(self, name: str, raw: Any, uncounted_bytes: int, nesting: int) -> None:
        if is_clutter(name):
            return
        if nesting > MAX_NESTING:
            raise BadFileError("holds archives nested too deeply")
        with io.BufferedReader(raw, HEAD_BYTES) as stream:
            head = stream.peek(HEAD_BYTES)
            if head.startswith((ZIP_START, b"PK\x05\x06")) and not WORKBOOK_START.match(head):
                self._visit_zip(name, stream, nesting + 1)
            elif magic := next(filter(head.startswith, DECOMPRESSORS), None):
                plain = _ForwardStream(DECOMPRESSORS[magic](stream), self.budget.spend_bytes)
                self.visit(re.sub(r"(?i)\.(gz|xz|bz2)$", "", name), plain, 0, nesting + 1)
            elif head[257:262] == b"ustar":
                self.budget.spend_bytes(uncounted_bytes)
                self._visit_tar(name, stream, nesting + 1)
            else:
                self.budget.spend_bytes(uncounted_bytes)
                self.budget.count(files=1)
                self.visitor(name, stream)

    def _visit_zip(self, name: str, stream: io.BufferedReader, nesting: int) -> None:
        if not stream.seekable():
            raise BadFileError("holds a zip inside a tar or compressed file; unpack that first")
        try:
            with zipfile.ZipFile(stream) as archive:
                entries = archive.infolist()
                self.budget.count(entries=len(entries))
                self.budget.require_room(sum(entry.file_size for entry in entries))
                for entry in entries:
                    inner_name = safe_name(entry.filename)
                    if stat.S_ISLNK(entry.external_attr >> 16):
                        raise BadFileError(f"holds a link: {inner_name}")
                    if not entry.is_dir():
                        with archive.open(entry) as inner:
                            self.visit(f"{name}/{inner_name}", inner, entry.file_size, nesting)
        except UNSUPPORTED_ZIP as error:
            raise BadFileError(f"is a zip that cannot be opened ({error})") from error

    def _visit_tar(self, name: str, stream: io.BufferedReader, nesting: int) -> None:
        with tarfile.open(fileobj=stream, mode="r|", tarinfo=_BoundedTarInfo) as archive:
            for entry in archive:
                inner_name = safe_name(entry.name)
                self.budget.count(entries=1)
                if entry.isdir():
                    continue
                if not entry.isfile() or entry.issparse():
                    kind = "link" if entry.issym() or entry.islnk() else "special file"
                    raise BadFileError(f"holds a {kind}: {inner_name}")
                if entry.size > self.budget.limits.unpacked_bytes:
                    self.budget.require_room(entry.size)
                if inner := archive.extractfile(entry):
                    self.visit(f"{name}/{inner_name}", _ForwardStream(inner), 0, nesting)
        # A compressed stream checks its checksum only at its very end.
        while stream.read(HEAD_BYTES):
            pass
