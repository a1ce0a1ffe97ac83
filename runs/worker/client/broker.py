"""A probe of the broker, and plain words for what is wrong with it.

Left alone, Celery retries a wrong password for ever, and crashes on a queue that it may not read.
kombu and the Redis client are slow to load, so they are imported only where they are needed.
"""

import logging
from typing import TYPE_CHECKING

from runs.worker.protocol import Readiness, celery_settings

if TYPE_CHECKING:
    from kombu import Connection

TIMEOUT_SECONDS = 5
# In our own words, as an error's text may hold the address or the password.
BAD_LOGIN = "Redis does not accept its user name or password."
BAD_QUEUE = "Redis does not let its user read its queue."
BAD_COMMANDS = "Redis refuses its commands or its database number."
# Redis answered and said no, so waiting does not help.
REFUSALS = (BAD_LOGIN, BAD_QUEUE, BAD_COMMANDS)


def check_broker(broker_url: str, queue: str = "") -> Readiness:
    if broker_url.startswith("sqla+"):
        return Readiness(broker="embedded", broker_problem="")
    return Readiness(broker="redis", broker_problem=redis_problem(broker_url, queue))


def redis_problem(broker_url: str, queue: str = "") -> str:
    from kombu import Connection
    from kombu.exceptions import OperationalError
    from redis.exceptions import RedisError

    settings = celery_settings(broker_url)
    timeouts = {"socket_timeout": TIMEOUT_SECONDS, "socket_connect_timeout": TIMEOUT_SECONDS}
    try:
        with Connection(
            broker_url,
            ssl=settings.get("broker_use_ssl", False),
            transport_options=settings["broker_transport_options"] | timeouts,
        ) as connection:
            connection.ensure_connection(max_retries=0)
            if queue and not _may_read(connection, queue):
                return BAD_QUEUE
    except (OperationalError, RedisError) as error:
        if "certificate verify failed" in str(error):
            return "It does not trust Redis's certificate."
        return refusal_in(error) or "It cannot connect to Redis."
    return ""


def _may_read(connection: "Connection", queue: str) -> bool:
    """Redis checks a user's rights before a command's arguments, so this takes no message."""
    from redis.exceptions import NoPermissionError, ResponseError

    try:
        connection.default_channel.client.brpop(queue, timeout=-1)  # type: ignore[attr-defined]
    except ResponseError as error:
        return not isinstance(error, NoPermissionError)
    return True


def refusal_in(error: BaseException | None) -> str:
    """Which of `REFUSALS` this error is, or ""."""
    from kombu.exceptions import OperationalError
    from redis.exceptions import AuthenticationError, NoPermissionError

    cause = error.__cause__ if isinstance(error, OperationalError) else error
    if isinstance(cause, AuthenticationError):
        return BAD_LOGIN
    if isinstance(cause, NoPermissionError) and "key" in str(cause):
        return BAD_QUEUE
    is_lasting = isinstance(cause, NoPermissionError) or "DB index is out of range" in str(cause)
    return BAD_COMMANDS if is_lasting else ""


class PlainRefusals(logging.Filter):
    """Replaces Celery's traceback when Redis starts to refuse a process that is already running."""

    def filter(self, record: logging.LogRecord) -> bool:
        if record.exc_info and (refusal := refusal_in(record.exc_info[1])):
            record.msg, record.args, record.exc_info = refusal, (), None
        return True
