"""The storing of a visitor's form as a check. Nothing is unpacked or analysed here."""

import hashlib
import io
import shutil
import zipfile
from datetime import timedelta
from functools import partial
from typing import IO, Any

from django.conf import settings
from django.core.exceptions import TooManyFieldsSent, TooManyFilesSent
from django.core.files.uploadhandler import SkipFile
from django.db import transaction
from django.http import HttpRequest, QueryDict
from django.http.multipartparser import MultiPartParser, MultiPartParserError
from django.utils import timezone

from benchcatalog.visitors import admission, files
from benchcatalog.visitors.keys import key_digest, key_for
from benchcatalog.visitors.middleware import attempt_of
from benchcatalog.visitors.models import Attempt, Check
from benchcatalog.web.errors import RefusalError
from benchcatalog.web.uploads import MAX_NAME_CHARACTERS, SpooledFile, SpoolingUploadHandler
from runs.fio.records import BadFileError
from runs.fio.sources import Source, is_clutter, safe_name
from runs.ingest.raw_files import checksum

PASTED_NAME = "pasted.txt"
# Such as .DS_Store, which do not count.
MAX_OTHER_FILES = 20
# This encoding leaves pasted text as it was sent. The analysis tells its real one.
BYTE_FOR_BYTE = "latin-1"
NOT_A_FORM = "Send the files as multipart/form-data, in the field `files`."
NOTHING_SENT = "Choose the result's files or an archive of them, or paste what the tool printed."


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
    admission.lock_attempts()
    now, same = timezone.now(), Check.objects.filter(key_digest=check.key_digest)
    same.filter(expires_at__lte=now).delete()
    if first_click := same.first():
        return first_click
    Attempt.objects.filter(pk=attempt.pk).update(reserved_bytes=0)
    admission.require_short_queue()
    check.address_group = attempt.address_group
    admission.require_room(check.size_bytes, check.address_group)
    check.expires_at = now + timedelta(days=settings.CHECK_LIMITS.days)
    check.save()
    return check


def _pack(request: HttpRequest, target: IO[bytes]) -> str:
    """Returns the key."""
    fields, sources = _parse(request)
    if (text := fields.get("text", "").encode(BYTE_FOR_BYTE)).strip():
        sources.append(Source(PASTED_NAME, len(text), partial(io.BytesIO, text)))
    if not sources:
        raise _bad(NOTHING_SENT, "required")
    if len(sources) > settings.CHECK_LIMITS.files:
        raise _too_many_files()
    digest = hashlib.sha256()
    with zipfile.ZipFile(target, "w") as bundle:
        for source in sources:
            if (name := source.name) in bundle.namelist():
                advice = "Send them as an archive, which keeps folders."
                raise _bad(f"Two files are named {name}. {advice}")
            digest.update(f"\0{name}\0{checksum(source)}".encode())
            with source.open() as stream, bundle.open(name, "w") as packed:
                shutil.copyfileobj(stream, packed)
    return key_for(fields.get("form_key", ""), digest.hexdigest())


def _parse(request: HttpRequest) -> tuple[QueryDict, list[Source]]:
    """As `request.POST` and `request.FILES`, but with folders and a check's number of files."""
    handler = _CheckUploadHandler(request)
    request.upload_handlers = [handler]
    try:
        fields, _ = _PathKeepingParser(request.META, request, [handler], BYTE_FOR_BYTE).parse()
    except (MultiPartParserError, LookupError) as error:
        raise _bad(NOT_A_FORM) from error
    except (TooManyFieldsSent, TooManyFilesSent) as error:
        raise _too_many_files() from error
    return fields, handler.sources


class _PathKeepingParser(MultiPartParser):
    def sanitize_file_name(self, file_name: str) -> str:
        """The handler makes it safe."""
        return file_name.encode(BYTE_FOR_BYTE).decode(errors="replace")


class _CheckUploadHandler(SpoolingUploadHandler):
    def __init__(self, request: HttpRequest) -> None:
        super().__init__(request)
        self.sources: list[Source] = []
        self.file_count = 0

    def new_file(self, field_name: str, file_name: str, *more: Any, **named: Any) -> None:
        self.file_count += 1
        if self.file_count > settings.CHECK_LIMITS.files + MAX_OTHER_FILES:
            raise _too_many_files()
        if field_name not in ("files", "text"):
            raise SkipFile
        name = _name_of(file_name) if field_name == "files" else PASTED_NAME
        super().new_file(field_name, name, *more, **named)

    def file_complete(self, file_size: int) -> SpooledFile:
        file = super().file_complete(file_size)
        if self.file_name and not is_clutter(self.file_name):
            self.sources.append(Source(self.file_name, file_size, file.reopen))
        return file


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
