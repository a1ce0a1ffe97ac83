"""Turns the triggers' touches into numbered changes.

Writers commit in any order, so a mirror that followed the touches' own ids could pass one that is
not yet committed. Changes are numbered afterwards instead, by one process at a time.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version

from django.db import connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.models import Max

from benchcatalog.mirrors.models import Change, Feed, Touch
from benchcatalog.mirrors.public import KINDS
from benchcatalog.mirrors.triggers import install_triggers, triggers_are_installed
from drives.models import site_currency

TOUCHES_PER_TURN = 900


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
    """Takes no lock if nothing has changed. Upkeep calls it, so a request seldom has much to do."""
    feed = Feed.objects.first()
    if not feed or feed.edition != _edition():
        feed = _announce_everything()
    # Up to the newest touch of this moment, or busy writers could keep it going for ever.
    if newest := Touch.objects.aggregate(newest=Max("pk"))["newest"]:
        while _number_touches(up_to=newest) == TOUCHES_PER_TURN:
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
        Touch.objects.bulk_create(Touch(type=kind, key=key) for kind, key in dict.fromkeys(records))
        feed.edition = _edition()
        feed.save()
    return feed


@transaction.atomic
def _number_touches(up_to: int) -> int:
    _locked_feed()
    touches = list(Touch.objects.filter(pk__lte=up_to).order_by("pk")[:TOUCHES_PER_TURN])
    keys: dict[str, set[str]] = defaultdict(set)
    for touch in touches:
        keys[touch.type].add(touch.key)
    changes = {(each.type, each.key): each for name in keys for each in _renewed(name, keys[name])}
    in_order = dict.fromkeys((touch.type, touch.key) for touch in touches)
    Change.objects.bulk_create(changes[record] for record in in_order if record in changes)
    # By their ids, since a writer may have committed a touch with a lower one meanwhile.
    Touch.objects.filter(pk__in=[touch.pk for touch in touches]).delete()
    return len(touches)


def _renewed(kind: str, keys: set[str]) -> Iterable[Change]:
    """The records' new changes, not yet saved. Their earlier ones are deleted.

    A record is touched only while it is public, so one that is not public now has been removed.
    """
    public = set(KINDS[kind].public_keys(keys))
    Change.objects.filter(type=kind, key__in=keys).delete()
    return [Change(type=kind, key=key, removed=key not in public) for key in keys]
