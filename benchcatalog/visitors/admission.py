"""The admission of a check: whether there is room. The database decides, so processes agree."""

import ipaddress
from datetime import datetime, timedelta
from math import ceil

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet, Sum
from django.http import HttpRequest
from django.utils import timezone
from django.utils.crypto import salted_hmac

from benchcatalog.visitors.models import Attempt, Check, CheckState
from benchcatalog.web.errors import RefusalError
from benchcatalog.web.permissions import client_address
from drives.locks import lock_table
from drives.units import format_bytes

HOUR = timedelta(hours=1)
# An upload that is slower than this may find its room taken.
RESERVATION = timedelta(minutes=10)
# Even a check with no files has rows, so the total bounds their number too.
LEAST_BYTES = 50_000
# A mistake such as an empty form costs no check, but each still writes to the database.
FREE_MISTAKES_PER_HOUR = 20
# A check lasts for days, and its sender's address must not. It keeps only one of these numbers.
ADDRESS_GROUPS = 256
# One household has a whole /64, and can often get a /56 or a /48 for the asking.
HOUSEHOLD_PREFIX, SITE_PREFIX = 64, 48
ON_YOUR_MACHINE = "`benchcatalog analyze` reads the same files on your own machine."


class TryLaterError(RefusalError):
    def __init__(self, code: str, message: str, seconds: int) -> None:
        super().__init__(429, code, message)
        self.wait = seconds


def uploads_off() -> RefusalError:
    return RefusalError(403, "uploads_off", "This site does not take visitors' results.")


def too_large() -> RefusalError:
    limit = format_bytes(settings.CHECK_LIMITS.upload_bytes)
    message = f"A check may be at most {limit} as sent. Try a compressed archive, or fewer logs."
    return RefusalError(413, "too_large", message, "files")


def network_of(address: str, ipv6_prefix: int = HOUSEHOLD_PREFIX) -> str:
    """Some proxies add the client's port."""
    if address.startswith("["):
        address = address[1:].partition("]")[0]
    elif address.count(":") == 1:
        address = address.partition(":")[0]
    try:
        parsed = ipaddress.ip_address(address)
    except ValueError:
        return "unknown"
    if isinstance(parsed, ipaddress.IPv4Address):
        return str(parsed)
    return str(
        parsed.ipv4_mapped or ipaddress.IPv6Network((int(parsed), ipv6_prefix), strict=False)
    )


def group_of(address: str) -> int:
    """Keyed, so that nobody can pick an address in another's group."""
    digest = salted_hmac("check share", network_of(address, SITE_PREFIX), algorithm="sha256")
    return int(digest.hexdigest(), 16) % ADDRESS_GROUPS


def admit(request: HttpRequest, size_bytes: int) -> Attempt:
    """Counts the upload against its sender's hour, and holds room for it."""
    # First without the lock, so that a flood of refusals keeps no writer waiting.
    require_admissible(request, size_bytes)
    with transaction.atomic():
        lock_attempts()
        require_admissible(request, size_bytes)
        return Attempt.objects.create(
            network_digest=_network_digest(request),
            address_group=group_of(client_address(request)),
            reserved_bytes=max(size_bytes, LEAST_BYTES),
        )


def lock_attempts() -> None:
    """Until the transaction ends, nothing else takes room."""
    lock_table(Attempt)


def require_admissible(request: HttpRequest, size_bytes: int = 0) -> None:
    _require_within_rate(_network_digest(request))
    require_short_queue()
    require_room(max(size_bytes, LEAST_BYTES), group_of(client_address(request)))


def require_short_queue() -> None:
    waiting = Check.objects.live().filter(state=CheckState.ANALYSING)
    if waiting.count() >= settings.CHECK_LIMITS.waiting:
        message = "Many checks are waiting to be analysed. Try again in a minute or two."
        raise TryLaterError("busy", message, 60)


def require_room(more_bytes: int, address_group: int | None) -> None:
    """A first check may be larger than a share, or a small total would take none."""
    limits = settings.CHECK_LIMITS
    if _used_bytes() + more_bytes > limits.total_bytes:
        message = (
            f"The {format_bytes(limits.total_bytes)} that this site keeps for all checks has no "
            f"room for this one. Try again later. {ON_YOUR_MACHINE}"
        )
        raise TryLaterError("full", message, 3600)
    own_bytes = 0 if address_group is None else _used_bytes(address_group=address_group)
    if own_bytes and own_bytes + more_bytes > limits.share_bytes:
        message = (
            f"Your address's share of the space for checks, {format_bytes(limits.share_bytes)}, "
            f"has no room for this one. Delete an earlier check, or try again later. "
            f"{ON_YOUR_MACHINE}"
        )
        raise TryLaterError("full", message, 3600)


def _used_bytes(**whose: int) -> int:
    arriving = _attempts_since(timezone.now() - RESERVATION).filter(**whose)
    held = arriving.aggregate(all=Sum("reserved_bytes"))
    stored = Check.objects.filter(**whose).aggregate(all=Sum("size_bytes"))
    return (held["all"] or 0) + (stored["all"] or 0)


def _require_within_rate(network_digest: str) -> None:
    now, most = timezone.now(), settings.CHECK_LIMITS.per_hour
    recent = _attempts_since(now - HOUR).filter(network_digest=network_digest)
    newest_first = list(recent.order_by("-created_at"))
    mistakes = [each for each in newest_first if each.is_mistake]
    counted = [each for each in newest_first if each not in mistakes[:FREE_MISTAKES_PER_HOUR]]
    if len(counted) >= most:
        decisive = counted[most - 1]
        seconds = ceil((decisive.created_at + HOUR - now).total_seconds())
        message = (
            f"One address may send {most} checks an hour, and yours has. "
            f"Try again in {ceil(seconds / 60)} min."
        )
        raise TryLaterError("throttled", message, seconds)


def _attempts_since(moment: datetime) -> QuerySet[Attempt]:
    return Attempt.objects.filter(created_at__gt=moment)


def _network_digest(request: HttpRequest) -> str:
    network = network_of(client_address(request))
    return salted_hmac("check network", network, algorithm="sha256").hexdigest()
