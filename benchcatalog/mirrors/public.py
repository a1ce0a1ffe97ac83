"""The kinds of record that a mirror follows, and which of them anyone may see."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from django.contrib.auth.models import AnonymousUser
from django.db.models import QuerySet

from benchcatalog.publication.models import Article
from drives.models import Drive, ExchangeRate, Price, site_currency
from runs.models import Host, Run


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
