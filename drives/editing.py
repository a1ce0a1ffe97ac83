"""Editing a record that someone else may change while its form is open."""

from typing import Any, TypeVar

from django import forms
from django.contrib import admin
from django.db import models
from django.http import HttpRequest

ModelT = TypeVar("ModelT", bound=models.Model)


class ChangesOnlyForm(forms.ModelForm[ModelT]):
    """Saves only what its user changed, and objects if someone else changed the same field.

    The page carries what each field held when it was opened, in Django's hidden initial inputs.
    """

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if self.instance.pk:
            for field in self.fields.values():
                field.show_hidden_initial = True

    def full_clean(self) -> None:
        clashes = self._catch_up() if self.is_bound and self.instance.pk else {}
        super().full_clean()
        for name, stored in clashes.items():
            # The same change, as from a double click, is no clash however it was typed.
            if name in self.cleaned_data and self.cleaned_data[name] != self[name].initial:
                self.add_error(
                    name,
                    f"This has changed to {stored} since you opened the page. "
                    "Nothing is saved yet. Save again to replace it with yours.",
                )

    def save(self, commit: bool = True) -> ModelT:
        if not (commit and self.instance.pk):
            return super().save(commit)
        record = super().save(commit=False)
        record.save(update_fields=self.changed_fields())
        return record

    def changed_fields(self) -> list[str]:
        return self.changed_data

    def suggest(self, name: str, value: str) -> None:
        """Shows this in a field of an unsent form. Sent back, it counts as its user's change."""
        self.data = {**self.data, self[name].html_initial_name: _as_text(self[name])}
        self[name].initial = value

    def _catch_up(self) -> dict[str, str]:
        """Bring the sent form up to date with the record. Returns the fields that both changed."""
        data = self.data = self.data.copy()  # type: ignore[attr-defined]
        clashes = {}
        for bound in self:
            if bound.html_initial_name not in data:  # Sent by a script, not from our page.
                bound.field.show_hidden_initial = False
                continue
            seen, stored = data[bound.html_initial_name], _as_text(bound)
            if not _differs(bound, seen):
                data[bound.html_name] = stored
            elif seen.split() != stored.split() and _differs(bound, stored):
                clashes[bound.name] = _in_words(bound, getattr(self.instance, bound.name, stored))
            data[bound.html_initial_name] = stored
        return clashes


class ChangesOnlyAdmin(admin.ModelAdmin[ModelT]):
    form: Any = ChangesOnlyForm

    def save_model(self, request: HttpRequest, obj: ModelT, form: Any, change: bool) -> None:
        form.save()


def _as_text(bound: forms.BoundField) -> str:
    value = bound.field.prepare_value(bound.initial)
    return "" if value is None else str(value)


def _differs(bound: forms.BoundField, text: str) -> bool:
    """Whether the value that was sent means something other than `text`."""
    try:
        return bound.data != text and bound.field.has_changed(
            bound.field.to_python(text), bound.data
        )
    except forms.ValidationError:  # Such as a drive that has been deleted.
        return True


def _in_words(bound: forms.BoundField, value: object) -> str:
    if value in (None, ""):
        return "empty"
    if isinstance(value, models.Model):
        return f"“{value}”"
    text = _as_text(bound)
    labels = dict(getattr(bound.field, "choices", [("True", "Yes"), ("False", "No")]))
    return f"“{labels.get(text, text)}”"
