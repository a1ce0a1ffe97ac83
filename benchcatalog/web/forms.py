"""What maintainers' forms share: a drive's field, the way back, and safety from double clicks."""

import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import urlsplit

from django import forms
from django.contrib.sessions.models import Session
from django.db import transaction
from django.db.models import Q
from django.http import HttpRequest, QueryDict
from django.utils.crypto import salted_hmac
from django.utils.http import url_has_allowed_host_and_scheme

from drives.models import Drive

MAX_DRIVES_OFFERED = 200


class DriveChoiceField(forms.ModelChoiceField[Drive]):
    def __init__(self, **options: Any) -> None:
        drives = Drive.objects.filter(simulated=False)
        super().__init__(drives, to_field_name="slug", **options)

    def to_python(self, value: Any) -> Drive | None:
        """The page may have been opened before its drive got a new slug."""
        drive = Drive.objects.by_slugs([value]).get(value) if isinstance(value, str) else None
        return super().to_python(drive.slug if drive else value)

    def offer_newest(self, chosen_slug: Any, also: Iterable[Drive] = ()) -> None:
        """Any drive is accepted, but a list of thousands would help nobody."""
        real = Drive.objects.filter(simulated=False)
        newest = real.order_by("-id").values("pk")[:MAX_DRIVES_OFFERED]
        slugs = [str(chosen_slug).replace("\0", ""), *(each.slug for each in also)]
        drives = list(real.filter(Q(pk__in=newest) | Q(slug__in=slugs)))
        self.widget.choices = [("", self.empty_label), *((each.slug, each.name) for each in drives)]
        if len(drives) >= MAX_DRIVES_OFFERED:
            self.help_text = "These are the newest. For an older drive, start from its own page."


def is_own_path(address: str) -> bool:
    return address.startswith("/") and url_has_allowed_host_and_scheme(address, None)


def way_back(request: HttpRequest, **changes: str) -> str | None:
    """The address in `?next=`. The other parameters are what its form held, and go back to it."""
    carried = request.GET.copy()
    if not is_own_path(address := carried.pop("next", [""])[-1]):
        return None
    parts = urlsplit(address)
    query = QueryDict(parts.query, mutable=True)
    for name, value in (carried.dict() | changes).items():
        query[name] = str(value)
    return parts._replace(query=query.urlencode()).geturl()


@contextmanager
def locked_session(request: HttpRequest) -> Iterator[None]:
    """One request of a login at a time. What it notes in the session commits with its work."""
    with transaction.atomic():
        Session.objects.select_for_update().filter(pk=request.session.session_key).first()
        request.session.update(request.session.load())
        yield
        request.session.save()


def secret_of_form(request: HttpRequest) -> str:
    """The same however often one form is sent, and made from a key that the site does not keep.

    A browser shows only the second reply to a double click, so that must hold the secret too.
    """
    form_key = request.POST.get("form_key") or secrets.token_hex()
    return salted_hmac(str(request.session.session_key), form_key, algorithm="sha256").hexdigest()
