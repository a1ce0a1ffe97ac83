"""Form parts that several maintainer pages share."""

from collections.abc import Iterable
from typing import Any

from django import forms
from django.db.models import Q

from drives.models import Drive

MAX_DRIVES_OFFERED = 200


class DriveChoiceField(forms.ModelChoiceField[Drive]):
    def __init__(self, **options: Any) -> None:
        drives = Drive.objects.filter(simulated=False)
        super().__init__(drives, to_field_name="slug", **options)

    def to_python(self, value: Any) -> Drive | None:
        """The page may have been opened before its drive got a new slug."""
        drive = Drive.objects.by_slugs([value]).get(value) if isinstance(value, str) else None
        return super().to_python(drive.slug if drive else value)

    def offer_newest(self, chosen_slug: Any, also: Iterable[Drive] = ()) -> None:
        """Any drive is accepted, but a list of thousands would help nobody."""
        real = Drive.objects.filter(simulated=False)
        newest = real.order_by("-id").values("pk")[:MAX_DRIVES_OFFERED]
        slugs = [str(chosen_slug).replace("\0", ""), *(each.slug for each in also)]
        drives = list(real.filter(Q(pk__in=newest) | Q(slug__in=slugs)))
        self.widget.choices = [("", self.empty_label), *((each.slug, each.name) for each in drives)]
        if len(drives) >= MAX_DRIVES_OFFERED:
            self.help_text = "These are the newest. For an older drive, start from its own page."
