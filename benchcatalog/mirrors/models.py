"""The feed of changes. All of it is derived, so a backup leaves it out."""

import secrets

from django.db import models


def new_epoch() -> str:
    return secrets.token_hex(4)


class PendingChange(models.Model):
    """A database trigger's note that a record may have changed."""

    type = models.CharField(max_length=20)
    key = models.CharField(max_length=190)

    def __str__(self) -> str:
        return f"{self.type} {self.key}"


class Change(models.Model):
    """A record's latest change. The ids are in the order in which they became visible."""

    type = models.CharField(max_length=20)
    key = models.CharField(max_length=190)
    removed = models.BooleanField()

    class Meta:
        ordering = ["id"]
        constraints = [
            models.UniqueConstraint(fields=["type", "key"], name="one_change_per_record")
        ]

    def __str__(self) -> str:
        return f"{self.type} {self.key}"


class Feed(models.Model):
    """There is one row. Whoever adds changes locks it."""

    # Part of each cursor. A restored catalog gets another, as its changes are numbered anew.
    epoch = models.CharField(max_length=8, default=new_epoch)
    # The site's currency and release when every record was last announced.
    edition = models.CharField(max_length=100, blank=True)

    def __str__(self) -> str:
        return self.epoch
