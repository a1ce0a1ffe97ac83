"""Why a run has not started, and what a maintainer can do about it."""

from dataclasses import dataclass
from datetime import timedelta

from django.conf import settings
from django.utils import timezone

from runs.hosts.orders import next_run
from runs.models import Host, Run, State

# A free worker that hears of a run claims it within a second or two.
CLAIM_EXPECTED_WITHIN = timedelta(seconds=15)
# The scheduler repeats its message sooner than this, unless it cannot.
ROUNDS_WITHOUT_A_MESSAGE = 6

NOT_CONNECTED = "The host's worker is not connected."
OUT_OF_REACH = "The site's messages do not reach the host's worker."
SET_REDIS_URL = "Restart the site with REDIS_URL set to the Redis that the worker uses."


@dataclass(frozen=True)
class Waiting:
    """`why` is public. `advice` is for maintainers, and empty if they need only wait."""

    why: str
    advice: str = ""

    def __str__(self) -> str:
        return f"{self.why} {self.advice}".strip()


def waiting_for(run: Run) -> Waiting | None:
    if run.state != State.QUEUED or not run.host:
        return None
    if found := obstacle(run.host):
        return found
    ahead = run.host.runs.in_states(State.QUEUED, State.RUNNING).filter(pk__lt=run.pk).count()
    if ahead:
        return Waiting(
            "One run is ahead of it." if ahead == 1 else f"{ahead} runs are ahead of it."
        )
    return Waiting("It is next.")


def obstacle(host: Host) -> Waiting | None:
    """What keeps the host from taking runs until somebody acts."""
    return _lost_run(host) or _no_worker(host) or _no_messages(host) or _no_claim(host)


def _lost_run(host: Host) -> Waiting | None:
    if not (lost := host.runs.listed().in_states(State.LOST).first()):
        return None
    return Waiting(
        "A lost run holds the host.",
        f"Check that the worker runs and can reach the site, or cancel run {lost.pk}.",
    )


def _no_worker(host: Host) -> Waiting | None:
    if host.online:
        return None
    if not host.token_digest:
        advice = "The host has no token. Make one, put it in worker.toml and start the worker."
    elif host.token_unused or not host.last_seen:
        advice = "No worker has used its token yet. Put it in worker.toml and start the worker."
    else:
        advice = "Start benchcatalog worker on the host. If it runs, its log says what is wrong."
    return Waiting(NOT_CONNECTED, advice)


def _no_messages(host: Host) -> Waiting | None:
    if host.broker == "redis" and not settings.REDIS_URL:
        return Waiting(OUT_OF_REACH, f"The site runs without Redis. {SET_REDIS_URL}")
    if host.broker == "embedded" and settings.REDIS_URL:
        advice = "The site uses Redis. Set broker in worker.toml to it, and restart the worker."
        return Waiting(OUT_OF_REACH, advice)
    if host.broker_problem:
        advice = "Check Redis and broker in worker.toml, and restart the worker after a change."
        return Waiting(OUT_OF_REACH, f"{host.broker_problem} {advice}")
    return None


def _no_claim(host: Host) -> Waiting | None:
    """For faults that neither side can see alone, and for a 0.1.0 worker, which reports none."""
    if not (run := next_run(host)):
        return None
    now = timezone.now()
    if now - max(run.created_at, host.free_at or run.created_at) < CLAIM_EXPECTED_WITHIN:
        return None
    resend_expected_within = timedelta(
        seconds=ROUNDS_WITHOUT_A_MESSAGE * settings.SCHEDULER_SECONDS
    )
    if not settings.REDIS_URL and host.broker != "embedded":
        advice = f"The site runs without Redis. {SET_REDIS_URL}"
    elif run.enqueued_at is None or now - run.enqueued_at > resend_expected_within:
        advice = (
            "The site has not sent them. Check REDIS_URL, and that Redis and the scheduler run."
        )
    else:
        advice = (
            "They are sent, but not taken. Check that broker in worker.toml names the site's "
            f"Redis and database number, and that its Redis user may read host.{host.name}."
        )
    return Waiting(OUT_OF_REACH, advice)
