from django.apps import AppConfig


class ArticlesConfig(AppConfig):
    name = "benchcatalog.articles"
    # Its tables, migrations and backups go by this.
    label = "publication"
