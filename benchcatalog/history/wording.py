"""Records and their changes, in words."""

from collections.abc import Iterator
from datetime import datetime
from decimal import Decimal
from typing import Any

from benchcatalog.web.identity import SiteIdentity
from drives.models import Drive, ExchangeRate, Price
from drives.spreadsheet.words import describe
from runs.models import Host, Run

MAX_VALUE_CHARACTERS = 200
# A move, a withdrawal and a pin have entries of their own.
TOLD_APART = {"id", "drive", "published", "pin_reason"}
# A person edits this too, though not in a field of its own.
EDITED_INDIRECTLY = {"chart_options"}


def name_of(record: Any) -> str:
    match record:
        case Run():
            return f"run {record.pk} of {record.drive}"
        case Price():
            shop = f" at {record.source}" if record.source else ""
            return f"the price {record}{shop} of {record.drive}"
        case Drive():
            return f"the drive {record}"
        case ExchangeRate():
            return f"the rate {record}"
        case Host():
            return f"the host {record}"
        case SiteIdentity():
            return "the site"
    return f"the {record._meta.verbose_name} “{record}”"


def addition_of(record: Any) -> str:
    if isinstance(record, Run) and record.device_id:
        return f"queued {name_of(record)} on {record.host}"
    if isinstance(record, Run) and record.from_owner:
        return f"accepted a visitor's result as {name_of(record)}"
    return f"added {name_of(record)}"


def changes_between(before: Any, after: Any) -> Iterator[str]:
    if getattr(before, "drive_id", None) != getattr(after, "drive_id", None):
        yield f"moved {name_of(before)} to {after.drive}"
    if getattr(before, "published", None) != getattr(after, "published", None):
        yield f"{'published' if after.published else 'withdrew'} {name_of(after)}"
    if isinstance(after, Run) and before.pin_reason != after.pin_reason:
        pinned = f"pinned {name_of(after)}: “{after.pin_reason}”"
        yield pinned if after.pin_reason else f"unpinned {name_of(before)}"
    if isinstance(after, Host) and before.token_digest != after.token_digest:
        yield f"{'made a' if after.token_digest else 'revoked the'} token for {name_of(after)}"
    if differences := "; ".join(_differences(before, after)):
        yield f"changed {name_of(after)}: {differences}"


def _differences(before: Any, after: Any) -> Iterator[str]:
    """In every field that a person can edit, so that a new field needs nothing here."""
    for field in after._meta.concrete_fields:
        if field.name in TOLD_APART or not (field.editable or field.name in EDITED_INDIRECTLY):
            continue
        if getattr(before, field.attname) != getattr(after, field.attname):
            old, new = (_in_words(field, getattr(each, field.name)) for each in (before, after))
            label = "date" if field.name == "measured_at" else str(field.verbose_name)
            label = label.removesuffix(" per second").removesuffix(" bytes")
            is_long = max(len(old), len(new)) > MAX_VALUE_CHARACTERS
            yield f"{label} rewritten" if is_long else f"{label} from {old} to {new}"


def _in_words(field: Any, value: object) -> str:
    match value:
        case None | "" | {} if not value:
            return "nothing"
        case bool():
            return "yes" if value else "no"
        case datetime():
            return f"{value:%Y-%m-%d %H:%M}"
        case Decimal() if field.name == "rate":
            return f"{value.normalize():f}"
        case int() if field.name.endswith(("_bytes", "_bytes_per_second")):
            return describe(field.name, value)
    return f"“{dict(field.flatchoices).get(value, value) if field.choices else value}”"
