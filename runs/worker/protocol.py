"""What the site and its test hosts must agree on to share a broker."""

import ssl
from typing import Any

# Its one argument is a run id. The worker fetches everything else from the site.
TASK_NAME = "benchcatalog.run_benchmark"
BROKER_SCHEMES = ("redis://", "rediss://", "sqla+sqlite:///")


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
