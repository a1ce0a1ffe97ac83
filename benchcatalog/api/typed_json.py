from typing import Any

from drf_spectacular.plumbing import resolve_type_hint
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers


def typed_field(hint: Any, **options: Any) -> serializers.ReadOnlyField:
    """Stored JSON, passed through and described in the schema by its Python type."""
    field_class = type("TypedField", (serializers.ReadOnlyField,), {})
    schema = resolve_type_hint(hint)  # type: ignore[no-untyped-call]
    field: serializers.ReadOnlyField = extend_schema_field(schema)(field_class)(**options)
    return field
