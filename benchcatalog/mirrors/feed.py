"""The feed of changes, numbered from what the triggers noted.

Writers commit in any order, so a mirror that followed the triggers' own ids could pass one that
is not yet committed. Changes are numbered afterwards instead, by one process at a time.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version

from django.db import connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.models import Max

from benchcatalog.mirrors.models import Change, Feed, PendingChange
from benchcatalog.mirrors.triggers import install_triggers, triggers_are_installed
from benchcatalog.mirrors.watched import KINDS
from drives.models import site_currency

PENDING_PER_BATCH = 900


class CursorError(Exception):
    """It is of another site, or from before this one was restored from a backup."""


@dataclass(frozen=True)
class Page:
    changes: list[Change]
    cursor: str
    more: bool


def start_watching() -> None:
    """Whatever changed while there were no triggers is unknown, so every record is announced."""
    if triggers_are_installed():
        return
    executor = MigrationExecutor(connection)
    if not executor.migration_plan(executor.loader.graph.leaf_nodes()):
        with transaction.atomic():
            install_triggers()
            Feed.objects.update_or_create(pk=1, defaults={"edition": ""})


def changes_since(cursor: str, count: int) -> Page:
    feed = catch_up()
    epoch, _, number = (cursor or f"{feed.epoch}-0").partition("-")
    # A catalog that was put back from a copy of its files keeps its epoch, but is behind.
    if epoch != feed.epoch or int(number) > _last_number():
        raise CursorError
    found = list(Change.objects.filter(pk__gt=number)[: count + 1])
    changes = found[:count]
    return Page(changes, f"{epoch}-{changes[-1].pk if changes else number}", len(found) > count)


def latest_cursor() -> str:
    return f"{catch_up().epoch}-{_last_number()}"


def _last_number() -> int:
    return Change.objects.aggregate(last=Max("pk"))["last"] or 0


def catch_up() -> Feed:
    """Takes no lock if nothing has changed. The scheduler keeps a request's share small."""
    feed = Feed.objects.first()
    if not feed or feed.edition != _edition():
        feed = _announce_everything()
    # Up to the newest pending change of this moment, or busy writers could keep it going for ever.
    if newest := PendingChange.objects.aggregate(newest=Max("pk"))["newest"]:
        while _number_pending(up_to=newest) == PENDING_PER_BATCH:
            pass
    return feed


@cache
def _release() -> str:
    return version("benchcatalog")


def _edition() -> str:
    """These change what the API says of records whose rows stay as they were."""
    return f"{site_currency()} {_release()}"


def _locked_feed() -> Feed:
    return Feed.objects.select_for_update().get_or_create(pk=1)[0]


@transaction.atomic
def _announce_everything() -> Feed:
    feed = _locked_feed()
    if feed.edition != _edition():
        records = [(name, key) for name, kind in KINDS.items() for key in kind.public_keys()]
        records += Change.objects.filter(removed=False).values_list("type", "key")
        PendingChange.objects.bulk_create(
            PendingChange(type=kind, key=key) for kind, key in dict.fromkeys(records)
        )
        feed.edition = _edition()
        feed.save()
    return feed


@transaction.atomic
def _number_pending(up_to: int) -> int:
    _locked_feed()
    pending = list(PendingChange.objects.filter(pk__lte=up_to).order_by("pk")[:PENDING_PER_BATCH])
    keys: dict[str, set[str]] = defaultdict(set)
    for each in pending:
        keys[each.type].add(each.key)
    changes = {(each.type, each.key): each for name in keys for each in _renewed(name, keys[name])}
    in_order = dict.fromkeys((each.type, each.key) for each in pending)
    Change.objects.bulk_create(changes[record] for record in in_order if record in changes)
    # By their ids, since a writer may have committed one with a lower id meanwhile.
    PendingChange.objects.filter(pk__in=[each.pk for each in pending]).delete()
    return len(pending)


def _renewed(kind: str, keys: set[str]) -> Iterable[Change]:
    """The records' new changes, not yet saved. Their earlier ones are deleted.

    A record is noted only while it is public, so one that is not public now has been removed.
    """
    public = set(KINDS[kind].public_keys(keys))
    Change.objects.filter(type=kind, key__in=keys).delete()
    return [Change(type=kind, key=key, removed=key not in public) for key in keys]
