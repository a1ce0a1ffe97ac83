"""What drf-spectacular cannot see for itself."""

from typing import Any

from drf_spectacular.extensions import OpenApiAuthenticationExtension
from drf_spectacular.openapi import AutoSchema
from drf_spectacular.plumbing import build_basic_type
from drf_spectacular.types import OpenApiTypes

from benchcatalog.web.errors import ErrorsSerializer


class Schema(AutoSchema):
    def get_operation(self, *args: Any, **kwargs: Any) -> dict[str, Any] | None:
        if not (operation := super().get_operation(*args, **kwargs)):
            return None
        for response in operation["responses"].values():
            if "text/csv" in response.get("content", {}):
                response["content"]["text/csv"] = {"schema": build_basic_type(OpenApiTypes.STR)}
        errors = self.resolve_serializer(ErrorsSerializer, "response")
        operation["responses"]["4XX"] = {
            "description": "Refused. Each error names its field, if it has one.",
            "content": {"application/json": {"schema": errors.ref}},
        }
        return operation


class HostTokenScheme(OpenApiAuthenticationExtension):  # type: ignore[no-untyped-call]
    """Host tokens open only the worker's routes, which the schema leaves out."""

    target_class = "benchcatalog.web.permissions.HostTokenAuthentication"
    name: list[str] = []

    def get_security_requirement(self, auto_schema: Any) -> list[Any]:
        return []

    def get_security_definition(self, auto_schema: Any) -> list[Any]:
        return []
