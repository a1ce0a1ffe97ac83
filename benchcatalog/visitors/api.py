"""The API of checks. Anyone may send one, and whoever has its id may read and delete it."""

from typing import Any, TypedDict

from django.http import HttpRequest
from django.urls import reverse
from drf_spectacular.utils import extend_schema, inline_serializer
from rest_framework import serializers
from rest_framework.exceptions import NotFound
from rest_framework.permissions import AllowAny
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from benchcatalog.visitors.models import Check, CheckState
from benchcatalog.visitors.receiving import receive_check
from benchcatalog.visitors.report import Report
from benchcatalog.visitors.tasks import delete_check
from benchcatalog.web.api.fields import typed_field
from runs.analysis.figures import MeasurementFigures
from runs.analysis.rules.against_catalog import Judgement
from runs.analysis.rules.uses import Uses

UPLOAD = inline_serializer(
    "CheckUpload",
    {
        "files": serializers.ListField(child=serializers.FileField(), required=False),
        "text": serializers.CharField(
            required=False, help_text="What fio or another tool printed."
        ),
    },
)


class LeftOut(TypedDict):
    file: str
    reason: str


class CheckSerializer(serializers.Serializer[Any]):
    id = serializers.CharField(help_text="Secret. The site cannot tell it again.")
    page_url = serializers.URLField()
    state = typed_field(str, help_text="analysing, done or failed.")
    error = serializers.CharField()
    created_at = serializers.DateTimeField()
    expires_at = serializers.DateTimeField()
    drive = serializers.CharField(allow_null=True, help_text="The slug of the same model.")
    verdict = serializers.CharField(allow_null=True)
    against_catalog = typed_field(Judgement | None)
    uses = typed_field(Uses | None)
    measurements = typed_field(list[MeasurementFigures])
    skipped = typed_field(list[LeftOut])


class _OpenView(APIView):
    # A token or a login gives no more rights here.
    authentication_classes = []
    permission_classes = [AllowAny]


class ChecksView(_OpenView):
    def initialize_request(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Request:
        # The upload is parsed as the page's is, from Django's request and not from DRF's wrapper.
        self.http_request = request
        return super().initialize_request(request, *args, **kwargs)

    @extend_schema(request={"multipart/form-data": UPLOAD}, responses={202: CheckSerializer})
    def post(self, request: Request) -> Response:
        """Send result files or text for a private result, if the site takes them. No account."""
        key, check = receive_check(self.http_request)
        return Response(_described(request, check, key), status=202)


class CheckView(_OpenView):
    @extend_schema(responses=CheckSerializer)
    def get(self, request: Request, id: str) -> Response:
        """Ask again until `state` is done or failed."""
        return Response(_described(request, _check(id), id))

    @extend_schema(responses={204: None})
    def delete(self, request: Request, id: str) -> Response:
        """Delete it with its files, and any offer that still waits."""
        delete_check(_check(id).pk)
        return Response(status=204)


def _check(key: str) -> Check:
    if not (check := Check.objects.with_key(key).select_related("drive").first()):
        raise NotFound("There is no such check. It may have been deleted, or have expired.")
    return check


def _described(request: Request, check: Check, key: str) -> Any:
    report = Report(check, check.drive) if check.state == CheckState.DONE else None
    stored = ("state", "error", "created_at", "expires_at", "skipped")
    return CheckSerializer(
        {name: getattr(check, name) for name in stored}
        | {
            "id": key,
            "page_url": request.build_absolute_uri(reverse("check-detail", args=[key])),
            "drive": check.drive.slug if check.drive else None,
            "verdict": report.verdict if report else None,
            "against_catalog": report.judgement if report else None,
            "uses": report.uses if report else None,
            "measurements": report.measurements if report else [],
        }
    ).data
