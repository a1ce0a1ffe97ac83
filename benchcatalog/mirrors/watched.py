"""The records that a mirror follows: which are public, and which columns show in them."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from django.contrib.auth.models import AnonymousUser
from django.db.models import Model, QuerySet

from benchcatalog.articles.models import Article, ArticleEntry, KeptRun
from drives.models import Drive, ExchangeRate, Price, site_currency
from runs.models import Device, Host, Run, Standing


@dataclass(frozen=True)
class Kind:
    route: str
    # The field that stands in a record's address.
    key_field: str
    public: Callable[[], QuerySet[Any]]

    def public_keys(self, among: Iterable[str] | None = None) -> list[str]:
        records = self.public().order_by("pk")
        if among is not None:
            records = records.filter(**{f"{self.key_field}__in": among})
        return list(map(str, records.values_list(self.key_field, flat=True)))


# A record comes after those that it names.
KINDS = {
    "exchange_rate": Kind(
        "exchange-rates", "currency", lambda: ExchangeRate.objects.filter(base=site_currency())
    ),
    "host": Kind("hosts", "name", lambda: Host.objects.visible_to(AnonymousUser())),
    "drive": Kind("drives", "slug", Drive.objects.all),
    "price": Kind("prices", "id", Price.objects.all),
    "run": Kind("runs", "id", Run.objects.published),
    "article": Kind("articles", "slug", Article.objects.published),
}


@dataclass(frozen=True)
class Watch:
    model: type[Model]
    columns: list[str]
    type: str
    # A SELECT of the records' keys, as `key`. {row} is the row before, and then after.
    records: str
    # Whether it matters that a row is added or deleted, or only that these columns change.
    only_updates: bool = False


def _all_but(model: type[Model], *unseen: str) -> list[str]:
    return [str(each.column) for each in model._meta.fields if each.name not in unseen]


def _runs(where: str) -> str:
    return f"SELECT id AS key FROM runs_run WHERE published AND {where}"


def _articles(where: str) -> str:
    return (
        "SELECT a.slug AS key FROM publication_article a "
        "JOIN publication_articleentry e ON e.article_id = a.id "
        f"LEFT JOIN publication_keptrun k ON k.entry_id = e.id WHERE a.published AND {where}"
    )


def _host_is_public(host_id: str) -> str:
    """The rule of `Host.objects.visible_to`."""
    runs = f"SELECT 1 FROM runs_run r WHERE r.host_id = {host_id}"
    return f"(EXISTS ({runs} AND r.published) OR NOT EXISTS ({runs}))"


DRIVE_OF_ROW = "SELECT slug AS key FROM drives_drive WHERE id = {row}.drive_id"
PRICES_OF_DRIVE = "SELECT id AS key FROM drives_price WHERE drive_id = {row}.id"
HOST_OF_ROW = "SELECT name AS key FROM runs_host WHERE id = {row}.host_id"
PUBLIC_HOST = f"SELECT {{row}}.name AS key WHERE {_host_is_public('{row}.id')}"
HOST_OF_DEVICE = f"{HOST_OF_ROW} AND {_host_is_public('{row}.host_id')}"
# The host is public with this run, or without it.
HOST_OF_RUN = (
    f"{HOST_OF_ROW} AND ({{row}}.published OR NOT EXISTS "
    "(SELECT 1 FROM runs_run r WHERE r.host_id = {row}.host_id AND r.id <> {row}.id))"
)
ARTICLE_OF_ROW = (
    "SELECT slug AS key FROM publication_article WHERE id = {row}.article_id AND published"
)
# Some of these change every few seconds while a worker runs, and the rest no reader sees.
RUN_COLUMNS = _all_but(
    Run,
    *("progress", "heartbeat_at", "worker_nonce", "cancel_requested", "enqueued_at"),
    *("analysis_attempts", "analysis_nonce", "analysis_lease_until", "tried_version"),
)
HOST_COLUMNS = _all_but(
    Host, "last_seen", "free_at", "token_digest", "token_changed_at", "broker", "broker_problem"
)
DEVICE_COLUMNS = _all_but(Device, "identity", "serial", "problem", "remedy")

# A run's measurements and files need no watch: they change only together with its state.
WATCHES = [
    Watch(ExchangeRate, _all_but(ExchangeRate), "exchange_rate", "SELECT {row}.currency AS key"),
    Watch(Host, HOST_COLUMNS, "host", PUBLIC_HOST),
    Watch(Device, DEVICE_COLUMNS, "host", HOST_OF_DEVICE),
    Watch(Run, ["host_id", "published"], "host", HOST_OF_RUN),
    Watch(Drive, _all_but(Drive), "drive", "SELECT {row}.slug AS key"),
    Watch(Standing, _all_but(Standing), "drive", DRIVE_OF_ROW),
    Watch(Price, _all_but(Price), "drive", DRIVE_OF_ROW, only_updates=True),
    Watch(Price, _all_but(Price), "price", "SELECT {row}.id AS key"),
    Watch(Run, RUN_COLUMNS, "run", "SELECT {row}.id AS key WHERE {row}.published"),
    Watch(Article, _all_but(Article), "article", "SELECT {row}.slug AS key WHERE {row}.published"),
    Watch(ArticleEntry, _all_but(ArticleEntry), "article", ARTICLE_OF_ROW),
    Watch(KeptRun, _all_but(KeptRun), "article", _articles("e.id = {row}.entry_id")),
    # Other records repeat these columns.
    Watch(Drive, ["slug"], "price", PRICES_OF_DRIVE, only_updates=True),
    Watch(Drive, ["slug"], "run", _runs("drive_id = {row}.id"), only_updates=True),
    Watch(Drive, ["slug"], "article", _articles("e.drive_id = {row}.id"), only_updates=True),
    Watch(Host, ["name"], "run", _runs("host_id = {row}.id"), only_updates=True),
    Watch(
        Run,
        ["published", "drive_id"],
        "article",
        _articles("k.run_id = {row}.id"),
        only_updates=True,
    ),
]
