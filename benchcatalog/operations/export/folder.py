"""The folder that an export goes to: what it may hold, and how a finished draft replaces that."""

import json
import os
import shutil
import signal
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from fnmatch import fnmatch
from hashlib import file_digest, sha256
from pathlib import Path

from benchcatalog.operations.export.addresses import ExportError
from runs.ingest.raw_files import sync

# Lists the files that the export wrote, which are the only ones that it may replace or delete.
MANIFEST = ".benchcatalog-export.json"
ARRIVING = ".benchcatalog-export.partial"
# What git and file hosts want at the top of a published folder. The export leaves these alone.
FOR_PUBLISHING = (
    *(".git", ".gitattributes", ".gitignore", ".github", ".gitlab-ci.yml", ".nojekyll"),
    *("CNAME", ".domains", ".htaccess", ".well-known", "_headers", "_redirects", "robots.txt"),
)
IN_A_CHECKOUT = ("README*", "LICEN[CS]E*")
FILE_MANAGERS_NOTES = (".DS_Store", "Thumbs.db")


@dataclass(frozen=True)
class Outcome:
    written: int
    unchanged: int
    removed: int


class Folder:
    """Nothing in it changes before `commit`. Until then, files that differ wait in `draft`."""

    def __init__(self, path: Path, draft: Path) -> None:
        if path.is_symlink() and not path.exists():
            raise ExportError(f"It is a link to {path.readlink()}, which does not exist.")
        self._path, self._draft = path.resolve(), draft
        self._earlier = self._read_manifest()
        self._present = self._own_files()
        nearest = next(each for each in (self._path, *self._path.parents) if each.exists())
        if not os.access(nearest, os.W_OK):
            raise ExportError(f"You may not write to {nearest}.")
        # By name: the file's SHA-256, and for a picture a key to what it shows.
        self._files: dict[str, dict[str, str]] = {}
        self._changed: set[str] = set()

    def write(self, name: str, blocks: Iterable[bytes], shows: str = "") -> None:
        draft, digest = self._draft / name, sha256()
        draft.parent.mkdir(parents=True, exist_ok=True)
        with draft.open("wb") as stream:
            for block in blocks:
                stream.write(block)
                digest.update(block)
        self._files[name] = {"sha256": digest.hexdigest()} | ({"shows": shows} if shows else {})
        if self._holds(name, digest.hexdigest()):
            draft.unlink()
            self._changed.discard(name)
        else:
            self._changed.add(name)

    def keep_picture(self, name: str, shows: str) -> bool:
        """Keeps the earlier export's picture if it shows the same, and says whether it did."""
        earlier = self._earlier.get(name, {})
        if earlier.get("shows") != shows or not self._holds(name, earlier.get("sha256", "")):
            return False
        self._files[name] = earlier
        return True

    def commit(self) -> Outcome:
        stale = self._own_files() - self._files.keys()
        arriving = self._path / ARRIVING
        shutil.rmtree(arriving, ignore_errors=True)
        if self._changed or stale or self._files != self._earlier:
            try:
                self._bring_in(arriving)
                with _unstoppable():
                    self._swap(arriving, stale)
            finally:
                shutil.rmtree(arriving, ignore_errors=True)
        return Outcome(len(self._changed), len(self._files) - len(self._changed), len(stale))

    def _swap(self, arriving: Path, stale: set[str]) -> None:
        """Only renames and deletes, in an order that leaves no dead link even if it is killed."""
        # If this is cut off, the next export must know both the old files and the new.
        self._write_manifest(self._files | self._earlier)
        for name in sorted(self._changed, key=self._turn):
            (self._path / name).parent.mkdir(parents=True, exist_ok=True)
            (arriving / name).replace(self._path / name)
        for name in sorted(stale, key=self._turn, reverse=True):
            (self._path / name).unlink()
        self._remove_emptied_folders()
        self._write_manifest(self._files)

    def _turn(self, name: str) -> tuple[bool, bool]:
        """A file arrives before the pages that link to it."""
        return name in self._present, name.endswith((".html", ".xml", ".atom"))

    def _bring_in(self, arriving: Path) -> None:
        """The draft may be on another disk, and this one may fill up."""
        arriving.mkdir(parents=True)
        (arriving / ".gitignore").write_text("*\n")
        for name in self._changed:
            (arriving / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(self._draft / name, arriving / name)
            (self._draft / name).unlink()

    def _remove_emptied_folders(self) -> None:
        gone = self._earlier.keys() - self._files.keys()
        folders = {self._path / each for name in gone for each in Path(name).parents[:-1]}
        for folder in sorted(folders, reverse=True):
            with suppress(OSError):
                if folder.resolve().is_relative_to(self._path):
                    folder.rmdir()

    def _holds(self, name: str, digest: str) -> bool:
        if name not in self._present:
            return False
        with (self._path / name).open("rb") as stream:
            return file_digest(stream, "sha256").hexdigest() == digest

    def _read_manifest(self) -> dict[str, dict[str, str]]:
        try:
            files = json.loads((self._path / MANIFEST).read_bytes())["files"]
            return {name: dict(about) for name, about in files.items()}
        except FileNotFoundError:
            return {}
        except NotADirectoryError as error:
            raise ExportError("It is not a folder.") from error
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise ExportError(f"Its {MANIFEST} is damaged. Export to an empty folder.") from error

    def _write_manifest(self, files: dict[str, dict[str, str]]) -> None:
        """A line to a file, so that git shows a small change as one."""
        lines = (f"{json.dumps(name)}: {json.dumps(files[name])}" for name in sorted(files))
        draft = self._path / ARRIVING / MANIFEST
        draft.write_text('{"files": {\n' + ",\n".join(lines) + "\n}}\n")
        sync(draft)
        draft.replace(self._path / MANIFEST)

    def _own_files(self) -> set[str]:
        """What is there of the earlier export. Raises if anything else is."""
        own, foreign = set(), []
        for entry in self._entries(self._path) if self._path.exists() else []:
            name = Path(entry).relative_to(self._path).as_posix()
            if name in self._earlier and entry.is_file(follow_symlinks=False):
                own.add(name)
            elif entry.name not in FILE_MANAGERS_NOTES:
                foreign.append(name)
        if foreign:
            more = f" and {len(foreign) - 3:,} more" if len(foreign) > 3 else ""
            raise ExportError(
                f"It holds {', '.join(sorted(foreign)[:3])}{more}, which no export wrote. "
                "Give the export a folder of its own."
            )
        return own

    def _entries(self, folder: Path) -> Iterator[os.DirEntry[str]]:
        """All but folders. Links are listed, and never followed."""
        passed_over = [MANIFEST, ARRIVING, *FOR_PUBLISHING] if folder == self._path else []
        if passed_over and (folder / ".git").exists():
            passed_over += IN_A_CHECKOUT
        for entry in list(os.scandir(folder)):
            if any(fnmatch(entry.name, pattern) for pattern in passed_over):
                continue
            if entry.is_dir(follow_symlinks=False):
                yield from self._entries(Path(entry))
            else:
                yield entry


@contextmanager
def _unstoppable() -> Iterator[None]:
    """Ctrl-C and the like take effect afterwards."""
    before = signal.pthread_sigmask(
        signal.SIG_BLOCK, {signal.SIGINT, signal.SIGTERM, signal.SIGHUP}
    )
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)
