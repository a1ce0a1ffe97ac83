"""Errors in one shape: {"errors": [{"field": …, "code": …, "message": …}]}, or a page."""

import logging
from collections.abc import Iterator
from typing import Any

from django.core.exceptions import (
    NON_FIELD_ERRORS,
    SuspiciousOperation,
    TooManyFilesSent,
    ValidationError,
)
from django.db import IntegrityError
from django.db.models import ProtectedError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from rest_framework import exceptions, serializers
from rest_framework.renderers import JSONRenderer
from rest_framework.response import Response

from runs.fio.limits import LimitError
from runs.fio.records import InputError
from runs.outages import StorageError, database_is_down, disk_is_full

log = logging.getLogger(__name__)

TOO_MANY_FILES = "There are more files than the limit set by BENCHCATALOG_MAX_FILES."
DISK_FULL = "The server's disk is full. Nothing was stored."


class ErrorSerializer(serializers.Serializer[Any]):
    field = serializers.CharField(allow_null=True)
    code = serializers.CharField()
    message = serializers.CharField()


class ErrorsSerializer(serializers.Serializer[Any]):
    errors = ErrorSerializer(many=True)  # type: ignore[assignment]


class RefusalError(exceptions.APIException):
    # Seconds, for Retry-After. The name is the one that DRF looks for.
    wait: int | None = None

    def __init__(self, status: int, code: str, message: str, field: str | None = None) -> None:
        super().__init__({field: message} if field else message, code)
        self.status_code = status
        self.message = message


def plain_error(
    request: HttpRequest, status: int, code: str, message: str, field: str | None = None
) -> HttpResponse:
    """For errors that arise outside a view: the API's shape under /api/, a page elsewhere."""
    if request.path.startswith("/api/"):
        error = {"field": field, "code": code, "message": message}
        return JsonResponse({"errors": [error]}, status=status)
    # No request in the context: the page must render while the database is down.
    return render(None, "error.html", {"status": status, "message": message}, status=status)


def plain_refusal(request: HttpRequest, refusal: exceptions.APIException) -> HttpResponse:
    error: Any = next(_flatten(refusal.detail, None))
    response = plain_error(request, refusal.status_code, **error)
    if refusal.status_code == 401:
        response["WWW-Authenticate"] = "Token"
    if wait_seconds := getattr(refusal, "wait", None):
        response["Retry-After"] = str(wait_seconds)
    return response


def outage_refusal(error: BaseException | None) -> RefusalError | None:
    """What to answer if the error is an outage. Any other is a fault in the code, and a 500."""
    if disk_is_full(error):
        return RefusalError(507, "disk_full", DISK_FULL)
    if database_is_down(error):
        return RefusalError(503, "unavailable", "The database is unavailable. Try again.")
    if isinstance(error, StorageError):
        return RefusalError(503, "unavailable", "The store of files is unavailable. Try again.")
    return None


def handle_exception(error: Exception, context: dict[str, Any]) -> Response | None:
    # Imported here because DRF's views module imports this one through its settings.
    from rest_framework.views import exception_handler

    if (response := exception_handler(_translate(error), context)) is None:
        return None
    response.data = {"errors": list(_flatten(response.data, None))}
    request = context["request"]
    request.accepted_renderer, request.accepted_media_type = JSONRenderer(), "application/json"
    return response


def _translate(error: Exception) -> Exception:
    match error:
        case ValidationError():
            return exceptions.ValidationError(serializers.as_serializer_error(error))
        case LimitError():
            return RefusalError(413, "too_large", str(error), "files")
        case TooManyFilesSent():
            return RefusalError(413, "too_large", TOO_MANY_FILES, "files")
        case InputError():
            return RefusalError(400, "unreadable", str(error), "files")
        case SuspiciousOperation() | RecursionError():
            return RefusalError(
                400, "bad_request", "The request is too large or too deeply nested."
            )
        case ProtectedError():
            return RefusalError(409, "in_use", "It has runs, so it cannot be deleted.")
        case IntegrityError():
            return RefusalError(409, "conflict", "It clashes with a change just made. Try again.")
    if refusal := outage_refusal(error):
        log.error("A request met an outage: %s", error)
        return refusal
    return error


def _flatten(detail: Any, field: str | None) -> Iterator[dict[str, str | None]]:
    if isinstance(detail, dict):
        for key, inner in detail.items():
            general = key in ("detail", "non_field_errors", NON_FIELD_ERRORS)
            yield from _flatten(inner, field if general else f"{field}.{key}" if field else key)
    elif isinstance(detail, list):
        for inner in detail:
            yield from _flatten(inner, field)
    else:
        yield {
            "field": field,
            "code": getattr(detail, "code", None) or "invalid",
            "message": detail,
        }
