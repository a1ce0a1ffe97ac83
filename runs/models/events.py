"""Changes of a run by conditional UPDATE, of which Django's own signals tell nobody."""

from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.dispatch import Signal

# Sent inside the transaction, with `run_id` and `verb`, as in "ada cancelled run 3".
run_updated = Signal()


def update_runs(runs: QuerySet[Any], verb: str, **values: Any) -> int:
    """As `runs.update`. Of two processes that try, only the one that succeeds tells of it."""
    count = 0
    for pk in list(runs.order_by("pk").values_list("pk", flat=True)):
        with transaction.atomic():
            if runs.filter(pk=pk).update(**values):
                run_updated.send(runs.model, run_id=pk, verb=verb)
                count += 1
    return count
