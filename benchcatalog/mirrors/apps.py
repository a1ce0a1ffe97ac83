from typing import Any

from django.apps import AppConfig
from django.db.models.signals import post_migrate, pre_migrate


class MirrorsConfig(AppConfig):
    name = "benchcatalog.mirrors"

    def ready(self) -> None:
        pre_migrate.connect(_before_migrating, sender=self)
        post_migrate.connect(_after_migrating, sender=self)


def _before_migrating(plan: Any = (), **_: Any) -> None:
    """A trigger would keep a migration from changing the tables that it names."""
    from benchcatalog.mirrors.download import discard_download
    from benchcatalog.mirrors.triggers import remove_triggers

    if plan:
        remove_triggers()
        # A migration may take something out of the public catalog.
        discard_download()


def _after_migrating(**_: Any) -> None:
    from benchcatalog.mirrors.feed import start_watching

    start_watching()
