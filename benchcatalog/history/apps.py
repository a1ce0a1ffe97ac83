from importlib import import_module

from django.apps import AppConfig


class HistoryConfig(AppConfig):
    name = "benchcatalog.history"

    def ready(self) -> None:
        import_module("benchcatalog.history.recording")
