"""Test machines and the targets that they offer."""

import secrets
from datetime import timedelta
from hashlib import sha256
from typing import Any, Self

from django.apps import apps
from django.core.validators import RegexValidator
from django.db import models
from django.db.models import Exists, OuterRef
from django.db.models.functions import Lower
from django.urls import reverse
from django.utils import timezone

from drives.models import one_of
from runs.workloads.definitions import SUITES, WORKLOADS

TOKEN_PREFIX = "host_"
ONLINE_FOR = timedelta(seconds=90)

validate_host_name = RegexValidator(
    r"\A[A-Za-z0-9][A-Za-z0-9._-]{0,59}\Z",
    "A host's name has up to 60 letters, digits, dots, hyphens and underscores, such as bench-1.",
)


def token_digest(token: str) -> str:
    return sha256(token.encode()).hexdigest()


class HostQuerySet(models.QuerySet["Host"]):
    def named(self, name: str) -> "Host":
        """The host of this name, made if it is new."""
        validate_host_name(name)
        return self.get_or_create(name__iexact=name, defaults={"name": name})[0]

    def visible_to(self, user: Any) -> Self:
        """A host that only withdrawn runs name is withdrawn with them."""
        if user.is_staff:
            return self
        # By name, because the module of Run imports this one.
        runs = apps.get_model("runs", "Run").objects.filter(host=OuterRef("pk"))
        return self.filter(Exists(runs.filter(published=True)) | ~Exists(runs))


class Host(models.Model):
    name = models.CharField(max_length=60, unique=True, validators=[validate_host_name])
    cpu = models.CharField("CPU", max_length=200, blank=True)
    memory_bytes = models.PositiveBigIntegerField(null=True, blank=True)
    kernel = models.CharField(max_length=200, blank=True)
    fio_version = models.CharField("fio version", max_length=200, blank=True)
    controller = models.CharField(
        max_length=200, blank=True, help_text="The storage controller and its mode."
    )
    last_seen = models.DateTimeField(null=True, editable=False)
    token_digest = models.CharField(max_length=64, blank=True, editable=False, db_index=True)
    token_changed_at = models.DateTimeField(null=True, editable=False)
    # When it was last free with a run to take. If none starts soon after, something is wrong.
    free_at = models.DateTimeField(null=True, editable=False)
    simulated = models.BooleanField(default=False, editable=False)

    # As its worker last reported them. A 0.1.0 worker reports none of these.
    reported_workloads = models.JSONField(null=True, editable=False)
    broker = models.CharField(max_length=10, blank=True, editable=False)
    broker_problem = models.CharField(max_length=200, blank=True, editable=False)

    objects = HostQuerySet.as_manager()

    class Meta:
        ordering = ["name"]
        constraints = [
            models.UniqueConstraint(
                Lower("name"),
                name="one_host_per_name",
                violation_error_message="A host of this name exists.",
            )
        ]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("host", args=[self.name])

    @property
    def online(self) -> bool:
        """Its worker has reported lately, with the token that is valid now."""
        if self.last_seen is None or self.token_unused:
            return False
        return timezone.now() - self.last_seen < ONLINE_FOR

    @property
    def token_unused(self) -> bool:
        """No worker has reported since the token was made, replaced or revoked."""
        if self.token_changed_at is None:
            return False
        return self.last_seen is None or self.last_seen < self.token_changed_at

    @property
    def workloads(self) -> list[str]:
        """Those that both its worker and this site know."""
        known = SUITES["suite"] if self.reported_workloads is None else self.reported_workloads
        return [name for name in WORKLOADS if name in known]

    def issue_token(self, secret: str = "") -> str:
        """Revokes the last one. Only the digest is stored, so it can be shown just once."""
        token = TOKEN_PREFIX + (secret or secrets.token_hex(32))
        self._store_digest(token_digest(token))
        return token

    def revoke_token(self) -> None:
        self._store_digest("")

    def _store_digest(self, digest: str) -> None:
        self.token_digest, self.token_changed_at = digest, timezone.now()
        self.save(update_fields=["token_digest", "token_changed_at"])


class DeviceKind(models.TextChoices):
    DISK = "disk"
    DIRECTORY = "directory"


class Device(models.Model):
    """As its worker last reported it. Identity, serial, problem and remedy are for maintainers."""

    host = models.ForeignKey(Host, models.CASCADE, related_name="devices")
    name = models.CharField(max_length=40)
    kind = models.CharField(max_length=10, choices=DeviceKind)
    identity = models.CharField(max_length=200, blank=True)
    model = models.CharField(max_length=200, blank=True)
    serial = models.CharField(max_length=200, blank=True)
    firmware = models.CharField(max_length=200, blank=True)
    size_bytes = models.PositiveBigIntegerField(null=True, blank=True)
    disk_bytes = models.PositiveBigIntegerField(
        null=True, blank=True, help_text="The size of the disk that a directory is on."
    )
    link_speed = models.CharField(max_length=200, blank=True)
    supports_trim = models.BooleanField("supports TRIM", null=True, blank=True)
    rotational = models.BooleanField(null=True, blank=True)
    controller = models.CharField(max_length=200, blank=True)
    erase_allowed = models.BooleanField(default=False)
    problem = models.CharField(max_length=1000, blank=True)
    remedy = models.CharField(
        max_length=1000, blank=True, help_text="A command for the test host that cures the problem."
    )
    offered = models.BooleanField(default=True, help_text="Still in the worker's config.")

    class Meta:
        ordering = ["host_id", "name"]
        constraints = [
            models.UniqueConstraint(fields=["host", "name"], name="one_device_per_name"),
            one_of("kind", DeviceKind),
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def is_disk(self) -> bool:
        return self.kind == DeviceKind.DISK

    @property
    def workloads(self) -> list[str]:
        """Those that its host knows, and that make sense on it."""
        known = self.host.workloads
        return [name for name in known if self.is_disk or WORKLOADS[name].on_directory]
