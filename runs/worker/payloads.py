"""What a test host and the site say to each other.

Either side may be the older one, so a reader ignores unknown keys and a new key is optional.
"""

from dataclasses import dataclass
from typing import NotRequired, TypedDict

# Seconds, and what was measured then.
Point = tuple[float, float]


class HostFacts(TypedDict, total=False):
    cpu: str
    memory_bytes: int | None
    kernel: str
    fio_version: str


class Readiness(TypedDict, total=False):
    """What the worker can run, and whether a message can reach it."""

    workloads: list[str]
    # "redis" or "embedded"
    broker: str
    broker_problem: str


@dataclass(frozen=True)
class DeviceReport:
    """Each is a column of `Device` under the same name."""

    name: str
    kind: str
    identity: str = ""
    model: str = ""
    serial: str = ""
    firmware: str = ""
    size_bytes: int | None = None
    link_speed: str = ""
    supports_trim: bool | None = None
    rotational: bool | None = None
    controller: str = ""
    erase_allowed: bool = False
    problem: str = ""
    # The shell command that cures the problem. It names the path, so it is for maintainers only.
    remedy: str = ""
    # For a directory: the size of the disk that it is on. `model` is that disk's too.
    disk_bytes: int | None = None


class ClaimReply(TypedDict):
    """The run that the site grants."""

    id: int
    workload: str
    device: str
    identity: str
    confirmed_identity: str
    size_bytes: int | None
    rest_seconds: int
    duration_seconds: int | None
    pause_seconds: NotRequired[list[int] | None]


class Heartbeat(TypedDict):
    step: str
    fraction: float
    seconds_left: float | None
    # Seconds and bytes per second.
    curve: list[Point]


class HeldFile(TypedDict):
    name: str
    sha256: str


class Receipt(TypedDict):
    """The reply to a result: the files that the site holds for the run."""

    id: int
    files: list[HeldFile]
