import logging

from django.apps import AppConfig

from benchcatalog.visitors.keys import HideKeys


class VisitorsConfig(AppConfig):
    name = "benchcatalog.visitors"
    # Its tables and migrations go by this.
    label = "checks"

    def ready(self) -> None:
        # gunicorn has a handler of its own, and names the address of a request that fails.
        logging.getLogger("gunicorn.error").addFilter(HideKeys())
