"""A visitor's form becomes a stored check. Nothing is unpacked or read as fio's output here.

`request.POST` would hold pasted text in memory and refuse it past 2.5 MB, and `request.FILES`
drops folders and stops only at a maintainer's number of files. So the parts go straight to a zip.
"""

import hashlib
import io
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import timedelta
from itertools import chain, islice
from typing import IO, Any

from django.conf import settings
from django.db import transaction
from django.http import HttpRequest
from django.http import multipartparser as multipart
from django.utils import timezone

from benchcatalog.api.errors import RefusalError
from benchcatalog.checks import admission, files
from benchcatalog.checks.keys import key_digest, key_for
from benchcatalog.checks.middleware import attempt_of
from benchcatalog.checks.models import Attempt, Check
from benchcatalog.http.uploads import MAX_NAME_CHARACTERS
from runs.fio.records import BadFileError
from runs.fio.sources import is_clutter, safe_name

PASTED_NAME = "pasted.txt"
MAX_OTHER_PARTS = 20
NOT_A_FORM = "Send the files as multipart/form-data, in the field `files`."
NOTHING_SENT = "Choose fio's files or an archive of them, or paste what fio printed."


def receive_check(request: HttpRequest) -> tuple[str, Check]:
    """Returns its key too, which only the visitor keeps."""
    with files.scratch_file() as bundle:
        key = _pack(request, bundle)
        if same := Check.objects.with_key(key).first():
            return key, same
        size_bytes = max(bundle.seek(0, io.SEEK_END), admission.LEAST_BYTES)
        check = Check(key_digest=key_digest(key), size_bytes=size_bytes)
        with files.storing(bundle) as check.bundle:
            stored = _save(check, attempt_of(request))
    if stored is not check:
        files.remove(check.bundle)
    return key, stored


@transaction.atomic
def _save(check: Check, attempt: Attempt) -> Check:
    admission.take_turn()
    now, same = timezone.now(), Check.objects.filter(key_digest=check.key_digest)
    same.filter(expires_at__lte=now).delete()
    if first_click := same.first():
        return first_click
    Attempt.objects.filter(pk=attempt.pk).update(reserved_bytes=0)
    admission.require_short_queue()
    admission.require_room(check.size_bytes)
    check.expires_at = now + timedelta(days=settings.CHECK_LIMITS.days)
    check.save()
    return check


def _pack(request: HttpRequest, target: IO[bytes]) -> str:
    """Returns the key."""
    form_key = ""
    with zipfile.ZipFile(target, "w") as bundle:
        packer = _Packer(bundle)
        try:
            for field_name, file_name, stream in _parts(request):
                if field_name == "files" and file_name:
                    packer.add(_name_of(file_name), stream)
                elif field_name == "text" and (opening := next(filter(bytes.strip, stream), b"")):
                    packer.add(PASTED_NAME, chain([opening], stream))
                elif field_name == "form_key":
                    form_key = stream.read(100).decode(errors="replace")
        except (multipart.MultiPartParserError, LookupError) as error:
            raise _bad(NOT_A_FORM) from error
        if not bundle.namelist():
            raise _bad(NOTHING_SENT, "required")
    return key_for(form_key, packer.digest.hexdigest())


def _parts(request: HttpRequest) -> Iterator[tuple[str, str, Any]]:
    """Each part's field, its file's name if it has one, and its contents."""
    boundary = (request.content_params or {}).get("boundary", "")
    if request.content_type != "multipart/form-data" or not (boundary and boundary.isascii()):
        raise _bad(NOT_A_FORM)
    body = multipart.LazyStream(multipart.ChunkIter(request))
    parts: Any = iter(multipart.Parser(body, boundary.encode()))
    for _, headers, stream in islice(parts, settings.CHECK_LIMITS.files + MAX_OTHER_PARTS):
        given = headers.get("content-disposition", ("", {}))[1]
        yield given.get("name", b"").decode(), given.get("filename", b"").decode(), stream
        # The next part is found only once this one has been read to its end.
        for _ in stream:
            pass
    if next(parts, None):
        raise _too_many_files()


@dataclass
class _Packer:
    bundle: zipfile.ZipFile
    digest: Any = field(default_factory=hashlib.sha256)

    def add(self, name: str, blocks: Iterator[bytes]) -> None:
        if is_clutter(name):
            return
        names = self.bundle.namelist()
        if name in names:
            raise _bad(f"Two files are named {name}. Send them as an archive, which keeps folders.")
        if len(names) >= settings.CHECK_LIMITS.files:
            raise _too_many_files()
        self.digest.update(f"\0{name}\0".encode())
        with self.bundle.open(name, "w") as packed:
            for block in blocks:
                self.digest.update(block)
                packed.write(block)


def _name_of(file_name: str) -> str:
    try:
        name = safe_name(file_name)
    except BadFileError:
        # Some programs send the whole path.
        name = file_name.replace("\\", "/").rpartition("/")[2]
    if name in ("", ".", "..") or not name.isprintable() or len(name) > MAX_NAME_CHARACTERS:
        raise _bad(f"A file needs a plain name of at most {MAX_NAME_CHARACTERS} characters.")
    return name


def _too_many_files() -> RefusalError:
    message = f"A check may have at most {settings.CHECK_LIMITS.files:,} files."
    return RefusalError(413, "too_large", message, "files")


def _bad(message: str, code: str = "invalid") -> RefusalError:
    return RefusalError(400, code, message, "files")
