from importlib import import_module

from django.apps import AppConfig


class ArticlesConfig(AppConfig):
    name = "benchcatalog.articles"
    # Its tables, migrations and backups go by this.
    label = "publication"

    def ready(self) -> None:
        import_module("benchcatalog.articles.run_defaults")
