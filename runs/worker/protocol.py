"""The protocol between the site and its test hosts: the broker's settings and the payloads.

Either side may be the older one, so a reader ignores unknown keys and a new key is optional.
"""

import ssl
from dataclasses import dataclass
from typing import Any, NotRequired, TypedDict

# Its one argument is a run id. The worker fetches everything else from the site.
TASK_NAME = "benchcatalog.run_benchmark"
BROKER_SCHEMES = ("redis://", "rediss://", "sqla+sqlite:///")
# Seconds, and what was measured then.
Point = tuple[float, float]


def queue_name(host_name: str) -> str:
    return f"host.{host_name}"


def celery_settings(broker_url: str) -> dict[str, Any]:
    """Settings under which the broker never delivers a message again by itself."""
    return {
        "broker_url": broker_url,
        "broker_connection_retry_on_startup": True,
        "broker_connection_max_retries": None,
        "accept_content": ["json"],
        "task_serializer": "json",
        "task_acks_late": False,
        "task_ignore_result": True,
        "worker_enable_remote_control": False,
        "worker_prefetch_multiplier": 1,
    } | _transport_settings(broker_url)


def _transport_settings(broker_url: str) -> dict[str, Any]:
    if not broker_url.startswith(BROKER_SCHEMES):
        raise ValueError(f"a broker URL must start with one of {', '.join(BROKER_SCHEMES)}")
    if broker_url.startswith("sqla+"):
        # These go straight to SQLAlchemy's create_engine, which rejects Redis's options.
        return {"broker_transport_options": {"connect_args": {"timeout": 30}}}
    settings: dict[str, Any] = {
        "worker_disable_prefetch": True,
        "broker_transport_options": {
            # One key per queue and no shared ones, so that an ACL can confine a host.
            "ack_emulation": False,
            "priority_steps": [0],
            "socket_timeout": 30,
            "socket_connect_timeout": 10,
            "socket_keepalive": True,
        },
    }
    if broker_url.startswith("rediss://"):
        # Left alone, kombu accepts any certificate.
        settings["broker_use_ssl"] = {"ssl_cert_reqs": ssl.CERT_REQUIRED}
    return settings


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
