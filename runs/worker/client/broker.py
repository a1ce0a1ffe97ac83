"""A probe of the broker. Celery only logs why it cannot reach one, and tries for ever."""

from kombu import Connection
from kombu.exceptions import OperationalError
from redis.exceptions import AuthenticationError, RedisError, ResponseError

from runs.worker.protocol import Readiness, celery_settings

TIMEOUT_SECONDS = 5


def check_broker(broker_url: str) -> Readiness:
    if broker_url.startswith("sqla+"):
        return Readiness(broker="embedded", broker_problem="")
    return Readiness(broker="redis", broker_problem=_redis_problem(broker_url))


def _redis_problem(broker_url: str) -> str:
    """In our own words, as an error's text may hold the address or the password."""
    settings = celery_settings(broker_url)
    timeouts = {"socket_timeout": TIMEOUT_SECONDS, "socket_connect_timeout": TIMEOUT_SECONDS}
    try:
        with Connection(
            broker_url,
            ssl=settings.get("broker_use_ssl", False),
            transport_options=settings["broker_transport_options"] | timeouts,
        ) as connection:
            connection.ensure_connection(max_retries=0)
    except (OperationalError, RedisError) as error:
        cause = error.__cause__ if isinstance(error, OperationalError) else error
        if isinstance(cause, AuthenticationError):
            return "Redis does not accept its user name or password."
        if isinstance(cause, ResponseError):
            return "Redis refuses its commands."
        if "certificate verify failed" in str(cause):
            return "It does not trust Redis's certificate."
        return "It cannot connect to Redis."
    return ""
