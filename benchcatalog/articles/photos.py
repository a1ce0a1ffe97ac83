"""Photos in storage, beside the raw files: added, tied to the articles that show them, removed."""

import uuid
from collections.abc import Iterator
from datetime import timedelta
from functools import partial
from hashlib import sha256
from typing import TYPE_CHECKING

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import transaction
from django.utils import timezone

from benchcatalog.articles.models import Article, Photo
from benchcatalog.web.markup import pictures_in
from runs.ingest.raw_files import stored_damage, using_storage

if TYPE_CHECKING:
    from benchcatalog.articles.photo_cleaning import CleanPhoto

ADDRESS_START = "/photos/"
# Until then it may be in a text that is not saved yet, or on its way to another article.
UNUSED_KEPT_FOR = timedelta(days=7)


def store_photo(clean: "CleanPhoto") -> Photo:
    """It is named by its contents, so sending it again stores no second one."""
    checksum = sha256(clean.content).hexdigest()
    name = f"{checksum[:16]}.{clean.ending}"
    known = Photo.objects.filter(name=name).first()
    if known and not stored_damage(known.file, checksum):
        file = known.file
    else:
        with using_storage():
            wanted = f"photos/{uuid.uuid4().hex}.{clean.ending}"
            file = default_storage.save(wanted, ContentFile(clean.content))
    values = {
        "file": file,
        "sha256": checksum,
        "width_pixels": clean.width_pixels,
        "height_pixels": clean.height_pixels,
        "used_at": timezone.now(),
    }
    return Photo.objects.update_or_create(name=name, defaults=values)[0]


def photos_in(text: str) -> dict[str, Photo]:
    """The stored photos that a text shows, by their addresses."""
    names = [address.removeprefix(ADDRESS_START) for _, address in _placed(text)]
    return {each.get_absolute_url(): each for each in Photo.objects.filter(name__in=names)}


def photo_problems(text: str) -> Iterator[str]:
    stored = photos_in(text)
    for number, address in _placed(text):
        if address not in stored:
            yield f"Line {number}: there is no photo {address}. Upload it again."


def _placed(text: str) -> list[tuple[int, str]]:
    return [each for each in pictures_in(text) if each[1].startswith(ADDRESS_START)]


def keep_photos(article: Article, text: str) -> None:
    """Ties the article to the photos in this text, and removes those that none has shown lately."""
    now = timezone.now()
    article.photos.update(used_at=now)
    article.photos.set(photos_in(text).values())
    for photo in Photo.objects.filter(articles=None, used_at__lt=now - UNUSED_KEPT_FOR):
        photo.delete()
        # If the store is down, `verify` finds the file later.
        transaction.on_commit(partial(default_storage.delete, photo.file), robust=True)
