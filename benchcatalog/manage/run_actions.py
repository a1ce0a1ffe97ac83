"""The buttons on a run. Each does its work and says what came of it, or "" if nothing did."""

from collections.abc import Callable

from django.template.defaultfilters import pluralize

from runs.hosts import orders
from runs.hosts.placed import PlacedOrder
from runs.ingest.analysis_requests import ask_for_analysis
from runs.ingest.corrections import save_correction
from runs.models import Run, State
from runs.models.runs import HOLDING_STATES
from runs.workloads.definitions import WORKLOADS

# The login page leads to a button's address if it was pressed after the login had expired.
LOGGED_OUT = "You had to log in first, so nothing was done. Please try again."
KEPT = (
    "What it has measured is kept: a sustained write that has passed its cliff is published as "
    "provisional, and anything else is not ranked."
)


def _withdraw(run: Run) -> str:
    was_queued, was_pinned = run.state == State.QUEUED, bool(run.pin_reason)
    run.published = False
    save_correction(run, ["published"])
    if run.state in HOLDING_STATES:
        return "The run is withdrawn, but it has started and goes on. Cancel it to stop it."
    if was_queued and run.state == State.CANCELLED:
        return f"The run is withdrawn and will not start.{_rest_of_suite(run)}"
    return "The run is withdrawn, and its pin lifted." if was_pinned else "The run is withdrawn."


def _publish(run: Run) -> str:
    run.published = True
    save_correction(run, ["published"])
    if not run.published:
        return "Its files could not be read. It will be public once an analysis can read them."
    return "The run is public again."


def _unpin(run: Run) -> str:
    run.pin_reason = ""
    save_correction(run, ["pin_reason"])
    return "The run is no longer pinned."


def _reanalyse(run: Run) -> str:
    return "The run will be analysed again." if ask_for_analysis(run) else ""


def _cancel(run: Run) -> str:
    changed = orders.cancel(run)
    run.refresh_from_db()
    # Whether by this click or, in a double click, by the one before.
    if run.state == State.CANCELLED:
        return f"{run} is cancelled.{_rest_of_suite(run)}"
    return f"{run} is being stopped. {KEPT}{_rest_of_suite(run)}" if changed else ""


def _cancel_suite(run: Run) -> str:
    orders.cancel_order(run)
    suite = orders.runs_ordered_with(run)
    if stopping := suite.filter(state=State.RUNNING).first():
        return f"The suite is cancelled, and run {stopping.pk} is being stopped. {KEPT}"
    return (
        "The rest of the suite is cancelled."
        if suite.filter(state=State.CANCELLED).exists()
        else ""
    )


def _release(run: Run) -> str:
    if not orders.release(run):
        return ""
    return f"The run is given up; its device is free.{_rest_of_suite(run)}"


def _rest_of_suite(run: Run) -> str:
    left = PlacedOrder(list(orders.runs_ordered_with(run).listed())).left
    if not left:
        return ""
    writing = sum(WORKLOADS[each.workload].writes for each in left)
    going_on = (
        f"{len(left)} other run{pluralize(left)} of its suite {pluralize(left, 'goes,go')} on"
    )
    return f" {going_on}, {writing or 'none'} of them writing."


ACTIONS: dict[str, Callable[[Run], str]] = {
    "withdraw": _withdraw,
    "publish": _publish,
    "unpin": _unpin,
    "reanalyse": _reanalyse,
    "cancel": _cancel,
    "cancel-suite": _cancel_suite,
    "release": _release,
}
