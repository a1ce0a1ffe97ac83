"""The form of a reader's choices about charts, as an address or an article spells them."""

from decimal import Decimal
from typing import Any

from django import forms

from benchcatalog.charts.builders.placing import View
from benchcatalog.web.comparison_charts import Choices
from drives.forms import NumberField, SizeField
from drives.units import GB
from runs.workloads.definitions import FILL_PERCENTS

DEFAULT_COPY_GB = 100
DEFAULT_BUDGET_MS = "2"
BUDGETS_MS = {"0.25": "250 µs", "1": "1 ms", "2": "2 ms", "20": "20 ms"}
# Each choice about a curve, with its label and its options. The first option is the default.
VIEW_OPTIONS = {
    "x": ("Along", {"time": "Time", "gb": "GB written", "percent": "% full"}),
    "span": ("Show", {"whole": "Whole run", "opening": "First 400 s"}),
    "scale": ("Scale", {"auto": "Auto", "linear": "Linear", "log": "Log"}),
    "network": ("Ethernet", {"none": "None", "1": "1 GbE", "2.5": "2.5 GbE", "10": "10 GbE"}),
}


class CopySizeField(NumberField):
    """A number of GB, or a size with its unit."""

    def to_python(self, value: Any) -> Any:
        if isinstance(value, str) and value.strip()[-1:].isalpha():
            return Decimal(SizeField().to_python(value) or 0) / GB
        return super().to_python(value)


class CopyForm(forms.Form):
    copy_gb = CopySizeField(min_value=Decimal("0.001"), max_value=1_000_000, required=False)


def _one_of(options: Any) -> forms.ChoiceField:
    message = f"Give one of {', '.join(map(str, options))}."
    choices = [(each, each) for each in options]
    return forms.ChoiceField(
        choices=choices, required=False, error_messages={"invalid_choice": message}
    )


class ChoicesForm(CopyForm):
    x, span, scale, network = (_one_of(options) for _, options in VIEW_OPTIONS.values())
    fill = _one_of(FILL_PERCENTS)
    budget_ms = _one_of(BUDGETS_MS)

    def given(self) -> list[tuple[str, str]]:
        """Those that were made and can be read, as an address spells them."""
        self.is_valid()
        return [(name, self.data[name]) for name, value in self.cleaned_data.items() if value]

    def choices(self) -> Choices:
        """With the default in place of whatever is missing or cannot be read."""
        self.is_valid()
        given = {name: value for name, value in self.cleaned_data.items() if value}
        return Choices(
            View(**{name: given[name] for name in VIEW_OPTIONS if name in given}),
            copy_bytes=float(given.get("copy_gb", DEFAULT_COPY_GB) * GB),
            fill_fraction=int(given.get("fill", 0)) / 100,
            budget_seconds=float(given.get("budget_ms", DEFAULT_BUDGET_MS)) / 1000,
        )


# These go along from a comparison to the list of drives and back.
CHOICES = (*VIEW_OPTIONS, "copy_gb", "fill", "budget_ms", "hide", "run")
