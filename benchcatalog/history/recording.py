"""The history's entries, written for each change to the catalog on whichever road it came."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from django.db import connection
from django.db.models import QuerySet
from django.db.models.signals import post_delete, post_save, pre_delete, pre_save
from django.dispatch import receiver
from django.http import HttpRequest, HttpResponse

from benchcatalog.history.models import Edit
from benchcatalog.history.wording import addition_of, changes_between, name_of
from benchcatalog.web.identity import SiteIdentity
from benchcatalog.web.threads import Handler
from drives.actors import NOBODY, acting_as, actor
from drives.models import Drive, ExchangeRate, Price
from drives.signals import saved_in_bulk
from runs.models import Host, Run
from runs.models.events import run_updated

# Articles by name, because their package builds on this one.
WATCHED = (Drive, Price, ExchangeRate, Host, Run, SiteIdentity, "publication.Article")


def record(what: str, about: Any = None) -> None:
    """For a deed that changes no watched record. It is listed with the one that it is `about`."""
    _store([_entry(what, about)])


def _remember_stored(sender: Any, instance: Any, **_: Any) -> None:
    stored = sender.objects.filter(pk=instance.pk)
    if connection.in_atomic_block:
        # Or both halves of a double click would see the old row, and both be recorded.
        stored = stored.select_for_update(no_key=True)
    instance._stored = stored.first() if instance.pk else None


def _saved(sender: Any, instance: Any, **_: Any) -> None:
    # The site has its name and pages before their row is first saved.
    before = instance._stored or (sender() if sender is SiteIdentity else None)
    # Read again, since the instance may hold stale values in fields that were not saved.
    _store(_entries(before, sender.objects.get(pk=instance.pk)))


def _deleted(instance: Any, origin: Any, **_: Any) -> None:
    if gone := instance._stored:
        entry = _entry(f"deleted {name_of(gone)}", gone)
        entry.run_id = None
        if (origin.model if isinstance(origin, QuerySet) else type(origin)) is Drive:
            entry.drive_id = None
        _store([entry])


for model in WATCHED:
    pre_save.connect(_remember_stored, model)
    post_save.connect(_saved, model)
    pre_delete.connect(_remember_stored, model)
    post_delete.connect(_deleted, model)


@receiver(saved_in_bulk)
def _saved_in_bulk(records: Sequence[Any], before: Mapping[int, Any], **_: Any) -> None:
    _store(entry for each in records for entry in _entries(before.get(each.pk), each))


@receiver(run_updated)
def _run_updated(run_id: int, verb: str, **_: Any) -> None:
    run = Run.objects.listed().get(pk=run_id)
    record(f"{verb} {name_of(run)}", run)


def _entries(before: Any, after: Any) -> Iterator[Edit]:
    if not before:
        yield _entry(addition_of(after), after)
        if getattr(after, "published_at", None):
            yield _entry(f"published {name_of(after)}", after)
        return
    for what in changes_between(before, after):
        entry = _entry(what, after)
        if what.startswith("moved "):
            entry.former_drive_id = before.drive_id
        yield entry


def _entry(what: str, about: Any) -> Edit:
    drive_id = about.pk if isinstance(about, Drive) else getattr(about, "drive_id", None)
    return Edit(what=what, drive_id=drive_id, run_id=about.pk if isinstance(about, Run) else None)


def _store(entries: Iterable[Edit]) -> None:
    if (who := actor()) != NOBODY:
        entries = list(entries)
        for entry in entries:
            entry.who = who[:150]
        Edit.objects.bulk_create(entries)


def note_actor(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponse:
        # The request is asked later, because the API checks a token inside its view.
        with acting_as(lambda: _sender_of(request)):
            return get_response(request)

    return middleware


def _sender_of(request: HttpRequest) -> str:
    if isinstance(host := getattr(request, "auth", None), Host):
        return f"Test host {host}"
    return request.user.get_username() or "A visitor"
