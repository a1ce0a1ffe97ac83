from importlib import import_module

from django.apps import AppConfig


class SiteConfig(AppConfig):
    name = "benchcatalog"

    def ready(self) -> None:
        # Not in __init__.py, where `analyze` and `worker` would load it too.
        import_module("benchcatalog.celery")
