"""The invitation with which someone becomes a maintainer."""

from datetime import timedelta
from hashlib import sha256
from typing import Self

from django.contrib.auth.models import User
from django.db import models
from django.db.models import Q
from django.utils import timezone


def _digest(key: str) -> str:
    return sha256(key.encode()).hexdigest()


class InvitationQuerySet(models.QuerySet["Invitation"]):
    def with_key(self, key: str) -> Self:
        return self.filter(digest=_digest(key))

    def unexpired(self) -> Self:
        return self.filter(expires_at__gt=timezone.now())

    def open(self) -> Self:
        """A link holds only while whoever made it is still an owner."""
        owners = User.objects.filter(is_active=True, is_staff=True, is_superuser=True)
        vouched_for = Q(invited_by="") | Q(invited_by__in=owners.values("username"))
        return self.unexpired().filter(vouched_for, used_by="")

    def issue(self, key: str, lifetime: timedelta, **details: object) -> "Invitation":
        """Once for each key, even if it has been used or revoked since."""
        details["expires_at"] = timezone.now() + lifetime
        return self.get_or_create(digest=_digest(key), defaults=details)[0]

    def revoke(self) -> None:
        self.unexpired().filter(used_by="").update(expires_at=timezone.now())


class Invitation(models.Model):
    """A link that makes one maintainer. Only its key's digest is stored."""

    digest = models.CharField(max_length=64, unique=True)
    guest = models.CharField("for whom", max_length=100, help_text="A reminder for this list.")
    as_owner = models.BooleanField(default=False)
    # Empty for the link that `serve` prints while nobody can log in.
    invited_by = models.CharField(max_length=150, blank=True)
    expires_at = models.DateTimeField()
    used_by = models.CharField(max_length=150, blank=True)

    objects = InvitationQuerySet.as_manager()

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return f"Invitation for {self.guest}"
