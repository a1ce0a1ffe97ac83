from importlib import import_module

from django.apps import AppConfig


class HistoryConfig(AppConfig):
    name = "benchcatalog.history"

    def ready(self) -> None:
        # Its receivers come first and lock a price's drives, so what is read as "before" stays so.
        import_module("runs.rankings.signals")
        import_module("benchcatalog.history.recording")
