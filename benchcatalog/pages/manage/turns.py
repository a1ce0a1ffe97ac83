"""Lets the second request of a double click see what the first one did."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.contrib.sessions.models import Session
from django.db import transaction
from django.http import HttpRequest


@contextmanager
def session_turn(request: HttpRequest) -> Iterator[None]:
    """One request of a login at a time. What it notes in the session commits with its work."""
    with transaction.atomic():
        Session.objects.select_for_update().filter(pk=request.session.session_key).first()
        request.session.update(request.session.load())
        yield
        request.session.save()
