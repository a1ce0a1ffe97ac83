"""The form that orders runs from a test host."""

import re
from typing import Any, cast

from django import forms

from benchcatalog.web.forms import DriveChoiceField
from runs.hosts import orders
from runs.models import Device, Host
from runs.workloads.definitions import SUITES
from runs.workloads.steps import (
    DEFAULT_PAUSE_SECONDS,
    DEFAULT_REST_SECONDS,
    MAX_DURATION_SECONDS,
    MAX_PAUSE_SECONDS,
    MAX_PAUSES,
    MAX_REST_SECONDS,
)

DEFAULT_PAUSES_TEXT = ", ".join(map(str, DEFAULT_PAUSE_SECONDS))


class PausesField(forms.Field):
    def to_python(self, value: Any) -> list[int]:
        text = (value or "").strip()
        if grouped := re.search(r"(?<!\S)[0-9]{1,2},[0-9]{3}(?=[,;]?\s|$)", text):
            raise forms.ValidationError(
                f"{grouped[0]} could be one pause or two. Drop the comma, or put a space after it."
            )
        words = re.findall(r"[^\s,;]+", text)
        if not all(re.fullmatch("[0-9]{1,9}", word) for word in words):
            raise forms.ValidationError("Give whole seconds, such as 10, 60, 300.")
        pauses = [int(word) for word in words]
        if len(pauses) > MAX_PAUSES or max(pauses, default=0) > MAX_PAUSE_SECONDS:
            raise forms.ValidationError(
                f"Give at most {MAX_PAUSES} pauses, of at most {MAX_PAUSE_SECONDS} seconds each."
            )
        return pauses


class OrderForm(forms.Form):
    """Its cleaned data are the fields of an `Order`."""

    device = forms.ModelChoiceField(
        Device.objects.none(),
        to_field_name="name",
        empty_label="Choose a device",
        error_messages={"invalid_choice": "The worker no longer offers that device."},
    )
    drive = DriveChoiceField(label="Catalog drive", empty_label="Choose a drive")
    workload = forms.ChoiceField(
        choices=orders.ORDER_CHOICES, help_text="A suite is several in turn. The review lists them."
    )
    rest_seconds = forms.IntegerField(
        label="Rest, in seconds",
        min_value=0,
        max_value=MAX_REST_SECONDS,
        initial=DEFAULT_REST_SECONDS,
        help_text="Before each workload on a disk, so that its cache can empty.",
    )
    duration_seconds = forms.IntegerField(
        label="Timed jobs, in seconds",
        min_value=1,
        max_value=MAX_DURATION_SECONDS,
        required=False,
        help_text="Leave empty for the standard lengths.",
    )
    pause_seconds = PausesField(
        label="Pauses, in seconds",
        required=False,
        help_text=f"For cache recovery. Leave empty for {DEFAULT_PAUSES_TEXT}.",
    )

    def __init__(self, host: Host, data: Any, initial: Any = None) -> None:
        super().__init__(data, initial=initial)
        devices = host.devices.filter(offered=True)
        cast(forms.ModelChoiceField[Device], self.fields["device"]).queryset = devices
        # Only where there is no choice: a disk is never picked for the maintainer.
        if len(devices) == 1:
            self.initial = {"device": devices[0].name, **self.initial}
        cast(DriveChoiceField, self.fields["drive"]).offer_newest(self["drive"].value())
        self._offer_workloads({name for device in devices for name in orders.choices_for(device)})

    def _offer_workloads(self, offered: set[str]) -> None:
        """Any other is still understood, so that the refusal can say why."""
        choices = [(name, title) for name, title in orders.ORDER_CHOICES if name in offered]
        if self["workload"].value() not in (None, *offered):
            choices.insert(0, ("", "Choose a workload"))
        self.fields["workload"].widget.choices = choices
        if not any(map(orders.takes_pauses, offered - set(SUITES))):
            del self.fields["pause_seconds"]

    def clean(self) -> dict[str, Any]:
        order = super().clean() or {}
        if not self.errors:
            order["workloads"] = orders.workloads_in(order.pop("workload"), order["device"])
            orders.check_order(order["device"], order["drive"], order["workloads"])
        return order
