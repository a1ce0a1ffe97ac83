"""What the import commands share: their flags for a run's conditions, and their reports."""

from argparse import BooleanOptionalAction
from collections.abc import Mapping
from typing import Any

from django import forms
from django.core.management import CommandError, CommandParser

from drives.units import format_speed
from runs.ingest.forms import StatedForm
from runs.models import Run


def option_of(field_name: str) -> str:
    return "--" + field_name.removesuffix("_name").replace("_", "-")


def add_condition_options(parser: CommandParser) -> None:
    group = parser.add_argument_group("what the files cannot say")
    for name, field in StatedForm.base_fields.items():
        described = ". ".join(str(each) for each in (field.label, field.help_text) if each)
        how: dict[str, Any] = {"metavar": "DATE" if name == "measured_at" else "VALUE"}
        if isinstance(field, forms.NullBooleanField):
            how = {"action": BooleanOptionalAction}
        elif choices := getattr(field, "choices", None):
            how = {"type": str.lower, "choices": [value for value, _ in choices if value]}
        group.add_argument(option_of(name), help=described, **how)


def conditions_in(options: Mapping[str, Any]) -> StatedForm:
    """The valid form."""
    given = {name: options[name.removesuffix("_name")] for name in StatedForm.base_fields}
    form = StatedForm(given)
    if not form.is_valid():
        lines = (f"{option_of(name)}: {' '.join(each)}" for name, each in form.errors.items())  # type: ignore[arg-type]
        raise CommandError("\n".join(lines))
    return form


def verdict_of(run: Run) -> str:
    if speed := run.sustained_bytes_per_second:
        return f"{run.status}, {format_speed(speed)} sustained"
    return "counts for its test" if run.comparable else run.status


def not_saved(field_names: list[str], run: Run) -> str:
    options = ", ".join(map(option_of, field_names))
    return f"The new details were not saved: {options}. Correct the run at /manage/runs/{run.pk}/."
