"""The history's entries, written for each change to a run or a price on whichever road it came."""

from collections.abc import Iterable, Sequence
from contextvars import ContextVar
from datetime import datetime
from typing import Any

from django.db.models import QuerySet
from django.db.models.signals import post_delete, post_save, pre_save
from django.dispatch import receiver
from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.utils.text import Truncator

from benchcatalog.history.models import Edit
from benchcatalog.web.threads import Handler
from drives.models import Drive, Price
from drives.signals import prices_added
from runs.ingest.corrections import STATED_FIELDS
from runs.models import Run

FIELDS: dict[type, list[str]] = {
    Run: ["host", "picked_measurement", *STATED_FIELDS],
    Price: ["amount", "currency", "date", "source"],
}
MAX_VALUE_CHARACTERS = 200
COMMAND_LINE = "A command"
_request: ContextVar[HttpRequest | None] = ContextVar("request", default=None)


@receiver(pre_save, sender=Run)
@receiver(pre_save, sender=Price)
def _remember_stored(sender: Any, instance: Any, **_: Any) -> None:
    instance._stored = sender.objects.filter(pk=instance.pk).first() if instance.pk else None


@receiver(post_save, sender=Run)
@receiver(post_save, sender=Price)
def _saved(sender: Any, instance: Any, **_: Any) -> None:
    if before := instance._stored:
        # Read again, since the instance may hold stale values in fields that were not saved.
        _record_change(before, sender.objects.get(pk=instance.pk))
    else:
        queued = sender is Run and instance.device_id
        _record(instance, f"{'queued' if queued else 'added'} {_name(instance)}")


@receiver(post_delete, sender=Run)
@receiver(post_delete, sender=Price)
def _deleted(instance: Run | Price, origin: Any, **_: Any) -> None:
    with_its_drive = (origin.model if isinstance(origin, QuerySet) else type(origin)) is Drive
    _record(instance, f"deleted {_name(instance)}", of_run=False, of_drive=not with_its_drive)


@receiver(prices_added)
def _added_in_bulk(prices: Sequence[Price], **_: Any) -> None:
    who, now = actor(), timezone.now()
    Edit.objects.bulk_create(
        Edit(None, now, who, f"added {_name(price)}", price.drive_id) for price in prices
    )


def _record_change(before: Any, after: Any) -> None:
    if before.drive_id != after.drive_id:
        for listed_under in (before, after):
            # Both drives' histories show it, and the run's shows it once.
            what = f"moved {_name(before)} to {after.drive}"
            _record(listed_under, what, of_run=listed_under is after)
    if isinstance(after, Run) and before.published != after.published:
        _record(after, f"{'published' if after.published else 'withdrew'} {_name(after)}")
    if differences := "; ".join(_differences(before, after)):
        _record(after, f"changed {_name(after)}: {differences}")


def _differences(before: Any, after: Any) -> Iterable[str]:
    for name in FIELDS[type(after)]:
        if (old := getattr(before, name)) != (new := getattr(after, name)):
            label = "date" if name == "measured_at" else after._meta.get_field(name).verbose_name
            yield f"{label} from {_in_words(old)} to {_in_words(new)}"


def _in_words(value: object) -> str:
    match value:
        case None | "":
            return "nothing"
        case bool():
            return "yes" if value else "no"
        case datetime():
            return f"{value:%Y-%m-%d %H:%M}"
    return f"“{Truncator(str(value)).chars(MAX_VALUE_CHARACTERS)}”"


def _name(record: Run | Price) -> str:
    if isinstance(record, Run):
        return f"run {record.pk} of {record.drive}"
    return f"the price {record}{f' at {record.source}' if record.source else ''} of {record.drive}"


def _record(record: Run | Price, what: str, *, of_run: bool = True, of_drive: bool = True) -> None:
    # The demo's invented runs and prices would bury what people did.
    if not record.drive.simulated:
        Edit.objects.create(
            who=actor(),
            what=what,
            drive_id=record.drive_id if of_drive else None,
            run_id=record.pk if of_run and isinstance(record, Run) else None,
        )


def note_actor(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponse:
        token = _request.set(request)
        try:
            return get_response(request)
        finally:
            _request.reset(token)

    return middleware


def actor() -> str:
    """The request is asked only now, because the API checks a token inside its view."""
    request = _request.get()
    return request.user.get_username() if request else COMMAND_LINE
