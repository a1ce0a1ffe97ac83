"""Lets the second request of a double click see what the first one did."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager

from django.contrib.sessions.models import Session
from django.db import transaction
from django.http import HttpRequest
from django.utils.crypto import salted_hmac


@contextmanager
def session_turn(request: HttpRequest) -> Iterator[None]:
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
