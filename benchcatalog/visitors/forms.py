"""The forms that say which drive a visitor's result is of, and whom to credit."""

from typing import Any

from django import forms
from django.db.models import Q

from benchcatalog.visitors.models import drive_named
from benchcatalog.web.forms import MAX_DRIVES_OFFERED, DriveChoiceField
from drives.forms import SizeField
from drives.models import Drive, Kind
from runs.rankings.filters import DriveFilter

NAMING_FIELDS = ("manufacturer", "model", "capacity", "kind")


class LineField(forms.CharField):
    """One line of visible text."""

    def to_python(self, value: Any) -> str:
        text = " ".join(str(super().to_python(value)).split())
        if not text.isprintable():
            raise forms.ValidationError("This holds a character that cannot be shown.")
        return text


class SearchedDriveField(DriveChoiceField):
    """Any real drive is accepted. A large catalog offers those that a search finds."""

    has_more = False

    def offer_found(self, search: str, chosen_slug: Any) -> None:
        real = Drive.objects.filter(simulated=False)
        found = DriveFilter({"search": search}, real).qs.order_by("-id").values("pk")
        chosen = Q(slug=str(chosen_slug).replace("\0", ""))
        drives = list(real.filter(Q(pk__in=found[:MAX_DRIVES_OFFERED]) | chosen))
        self.widget.choices = [("", self.empty_label), *((each.slug, each.name) for each in drives)]
        self.has_more = bool(search) or len(drives) >= MAX_DRIVES_OFFERED


class ChooseDriveForm(forms.Form):
    drive = SearchedDriveField(required=False, empty_label="Not listed")


class OfferForm(forms.Form):
    drive = SearchedDriveField(required=False, empty_label="One that is not listed")
    manufacturer = LineField(max_length=60, required=False)
    model = LineField(max_length=100, required=False)
    capacity = SizeField(required=False, help_text="As on the box, such as 240 GB or 1 TB.")
    kind = forms.ChoiceField(choices=Kind.choices, required=False)
    credit = LineField(
        max_length=100, required=False, help_text="A name or a nickname. Empty gives no name."
    )

    @property
    def naming_fields(self) -> list[forms.BoundField]:
        return [self[name] for name in NAMING_FIELDS]

    def clean(self) -> dict[str, Any]:
        given = super().clean() or {}
        if given.get("drive"):
            # The fields for a new drive are out of sight, and must not stand in the way.
            for name in NAMING_FIELDS:
                self.errors.pop(name, None)
        elif not self.errors:
            given["drive"] = self._named_drive(given)
        return given

    def _named_drive(self, given: dict[str, Any]) -> Drive:
        if missing := [name for name in NAMING_FIELDS if not given[name]]:
            message = "Needed for a drive that is not listed."
            raise forms.ValidationError(dict.fromkeys(missing, message))
        if not 0 < given["capacity"] < 2**63:
            raise forms.ValidationError({"capacity": "No drive has this capacity."})
        return drive_named(*(given[name] for name in NAMING_FIELDS))


class DecisionForm(OfferForm):
    reply = LineField(
        label="A word to the visitor",
        max_length=500,
        required=False,
        help_text="Optional. Only their private page shows it.",
    )


def initial_for(drive: Drive | None) -> dict[str, Any]:
    if not drive:
        return {}
    if drive.pk:
        return {"drive": drive.slug}
    values = drive.manufacturer, drive.model, drive.capacity_bytes, drive.kind
    return dict(zip(NAMING_FIELDS, values, strict=True))
