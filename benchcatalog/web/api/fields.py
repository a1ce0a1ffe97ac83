"""Serializer parts that several of the API's resources share."""

from copy import copy
from typing import Any, TypeVar

from django.core.exceptions import NON_FIELD_ERRORS, ValidationError
from django.db import models
from drf_spectacular.plumbing import resolve_type_hint
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers
from rest_framework.request import Request

from drives.models import Drive

ModelT = TypeVar("ModelT", bound=models.Model)

# The field to blame for each rule that spans several, or whose message would name none.
CONSTRAINT_FIELDS = {
    "one_drive_per_product_and_capacity": "model",
    "hdd_baseline_is_a_hard_drive": "role",
    "one_rate_per_currency": "currency",
    "rate_is_for_another_currency": "currency",
    "one_host_per_name": "name",
}


class AnyCaseChoiceField(serializers.ChoiceField):
    def to_internal_value(self, data: Any) -> Any:
        return super().to_internal_value(data.lower() if isinstance(data, str) else data)


class DriveField(serializers.SlugRelatedField[Drive]):
    default_error_messages = {"does_not_exist": "No drive has the slug {value}."}

    def __init__(self, **options: Any) -> None:
        super().__init__(slug_field="slug", queryset=Drive.objects.all(), **options)

    def to_internal_value(self, data: Any) -> Drive:
        slug = serializers.SlugField().run_validation(data)
        if not (drive := Drive.objects.by_slugs([slug]).get(slug)):
            self.fail("does_not_exist", value=slug)
        return drive


class RecordSerializer(serializers.ModelSerializer[ModelT]):
    """Applies the model's own rules, as a ModelForm does and DRF does not."""

    serializer_choice_field = AnyCaseChoiceField

    def get_validators(self) -> list[Any]:
        return []

    def to_internal_value(self, data: Any) -> Any:
        if hasattr(data, "get") and isinstance(currency := data.get("currency"), str):
            data = data.copy()
            data["currency"] = currency.upper()
        return super().to_internal_value(data)

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        model: Any = self.Meta.model
        record = copy(self.instance) or model()
        for name, value in attrs.items():
            setattr(record, name, value)
        record.clean()
        for constraint in dict(record.get_constraints())[model]:
            try:
                constraint.validate(model, record)
            except ValidationError as error:
                field = CONSTRAINT_FIELDS.get(constraint.name, NON_FIELD_ERRORS)
                raise ValidationError({field: error}) from error
        return attrs

    def update(self, instance: ModelT, validated_data: dict[str, Any]) -> ModelT:
        """Writes only the given fields, so that another's change to the rest survives."""
        for name, value in validated_data.items():
            setattr(instance, name, value)
        instance.save(update_fields=validated_data)
        return instance


def validated(serializer: type[serializers.Serializer[Any]], request: Request) -> dict[str, Any]:
    """A read's query, or a write's body."""
    checked = serializer(data=request.data if request.method == "POST" else request.query_params)
    checked.is_valid(raise_exception=True)
    return dict(checked.validated_data)


def typed_field(hint: Any, **options: Any) -> serializers.ReadOnlyField:
    """Stored JSON, passed through and described in the schema by its Python type."""
    field_class = type("TypedField", (serializers.ReadOnlyField,), {})
    schema = resolve_type_hint(hint)  # type: ignore[no-untyped-call]
    field: serializers.ReadOnlyField = extend_schema_field(schema)(field_class)(**options)
    return field
