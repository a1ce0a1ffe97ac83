import logging

from django.apps import AppConfig

from benchcatalog.checks.keys import HideKeys


class ChecksConfig(AppConfig):
    name = "benchcatalog.checks"

    def ready(self) -> None:
        # gunicorn has a handler of its own, and names the address of a request that fails.
        logging.getLogger("gunicorn.error").addFilter(HideKeys())
