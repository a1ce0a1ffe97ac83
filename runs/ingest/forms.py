"""What an uploader states about a run. The pages and the import commands share these."""

import re
from datetime import UTC, date, datetime, time
from typing import Any

from django import forms
from django.utils import timezone

from drives.editing import ChangesOnlyForm
from drives.spreadsheet.dates import parse_date
from runs.ingest.corrections import STATED_FIELDS
from runs.models import Run
from runs.models.hosts import validate_host_name

LABELS = {
    "block_bytes": "Block size in bytes",
    "target": "The test wrote to",
    "rest_seconds": "Rest beforehand, in seconds",
}


def start_of(day: date) -> datetime:
    return datetime.combine(day, time.min, UTC)


class MeasuredOnField(forms.DateTimeField):
    """A day in any unmistakable spelling, or an ISO date with its time. A page shows the day."""

    widget = forms.DateInput({"type": "date"})

    def __init__(self, **options: Any) -> None:
        options.setdefault("label", "Measured on")
        super().__init__(**options)

    def prepare_value(self, value: Any) -> Any:
        return value.date() if isinstance(value, datetime) else value

    def to_python(self, value: Any) -> datetime | None:
        if not isinstance(value, str) or not value.strip() or re.search(r"\d:\d", value):
            try:
                moment = super().to_python(value)
                return moment and moment.astimezone(UTC)
            except OverflowError:
                raise forms.ValidationError(f"“{value}” is out of range. Check the year.") from None
        try:
            return start_of(parse_date(value.strip(), set()))
        except ValueError as error:
            # The rest of the message is about a spreadsheet's columns.
            cause = str(error).partition(", or name the column")[0].removesuffix(".")
            raise forms.ValidationError(f"“{value}” {cause}.") from error

    def has_changed(self, initial: Any, data: Any) -> bool:
        # None is from a script that leaves the field out.
        return data is not None and super().has_changed(
            self.to_python(self.prepare_value(initial)), data
        )


class StatedForm(forms.ModelForm[Run]):
    """Its instance is a new run that lacks only its drive and files."""

    host_name = forms.CharField(
        label="Host",
        required=False,
        validators=[validate_host_name],
        widget=forms.TextInput({"list": "hosts", "autocapitalize": "none"}),
        help_text="The machine that ran the test. A new name adds it.",
    )
    measured_at = MeasuredOnField(
        required=False,
        help_text="Logs hold no date. Without this or a report, today counts.",
    )

    class Meta:
        model = Run
        fields = STATED_FIELDS
        labels = LABELS

    def get_initial_for_field(self, field: forms.Field, field_name: str) -> Any:
        if field_name == "measured_at":
            return None  # Or the page would state today's date for every upload.
        return super().get_initial_for_field(field, field_name)

    def clean_measured_at(self) -> datetime:
        stated: datetime | None = self.cleaned_data["measured_at"]
        self.instance.date_stated = stated is not None
        return stated or timezone.now()


class CorrectionForm(ChangesOnlyForm[Run]):
    measured_at = MeasuredOnField(
        required=False, help_text="Of a drive's equally good runs, the newest is published."
    )

    def clean_measured_at(self) -> datetime:
        """The page shows only the day, so the stored time stays unless that was changed."""
        stated: datetime | None = self.cleaned_data["measured_at"]
        if "measured_at" not in self.changed_data:
            return self.instance.measured_at
        if not stated:
            raise forms.ValidationError("A run needs a date.")
        return stated
