"""The site's description of a run. It is checked as if a stranger had sent it."""

from dataclasses import dataclass

from runs.worker.errors import Refusal
from runs.worker.protocol import ClaimReply
from runs.workloads.definitions import WORKLOADS
from runs.workloads.steps import (
    MAX_DURATION_SECONDS,
    MAX_PAUSE_SECONDS,
    MAX_PAUSES,
    MAX_REST_SECONDS,
    Workload,
)


@dataclass(frozen=True)
class Claim:
    workload: Workload
    device: str
    identity: str
    confirmed_identity: str
    size_bytes: int | None
    rest_seconds: int
    duration_seconds: int | None
    # None given means the default ones.
    pause_seconds: tuple[int, ...] = ()


def parse_claim(run_id: int, reply: ClaimReply) -> Claim:
    if reply.get("id") != run_id:
        raise Refusal("The site described another run than the one claimed.", reply)
    if _text(reply, "workload") not in WORKLOADS:
        raise Refusal("This host does not know the workload. Update its benchcatalog.", reply)
    return Claim(
        workload=WORKLOADS[reply["workload"]],
        device=_text(reply, "device"),
        identity=_text(reply, "identity"),
        confirmed_identity=_text(reply, "confirmed_identity"),
        size_bytes=_number(reply, "size_bytes", 0, 2**63),
        rest_seconds=_number(reply, "rest_seconds", 0, MAX_REST_SECONDS) or 0,
        duration_seconds=_number(reply, "duration_seconds", 1, MAX_DURATION_SECONDS),
        pause_seconds=_pauses(reply),
    )


def _text(reply: ClaimReply, key: str) -> str:
    value = reply.get(key)
    if not isinstance(value, str):
        raise Refusal(f"The site's {key} is not text.", reply)
    return value


def _number(reply: ClaimReply, key: str, lowest: int, highest: int) -> int | None:
    value = reply.get(key)
    if value is None or (type(value) is int and lowest <= value <= highest):
        return value
    raise Refusal(f"The site's {key} is not a whole number from {lowest} to {highest}.", reply)


def _pauses(reply: ClaimReply) -> tuple[int, ...]:
    pauses = reply.get("pause_seconds")
    if pauses is None:
        return ()
    if (
        isinstance(pauses, list)
        and len(pauses) <= MAX_PAUSES
        and all(type(each) is int and 0 <= each <= MAX_PAUSE_SECONDS for each in pauses)
    ):
        return tuple(pauses)
    raise Refusal(
        f"The site's pause_seconds is not a list of at most {MAX_PAUSES} whole numbers "
        f"from 0 to {MAX_PAUSE_SECONDS}.",
        reply,
    )
