"""The routes for people who keep a copy of the catalog."""

from typing import Any

from django.http import FileResponse, HttpResponseBase
from django.urls import reverse
from django.utils.cache import get_conditional_response
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from benchcatalog.mirrors.download import BusyError, open_download
from benchcatalog.mirrors.feed import CursorError, changes_since
from benchcatalog.mirrors.watched import KINDS
from benchcatalog.web.api.fields import typed_field, validated
from benchcatalog.web.api.lists import AnyAccept, ListSerializer, naming_ignored
from benchcatalog.web.errors import ErrorsSerializer, RefusalError

RETRY_SECONDS = 10


class ChangesQuerySerializer(serializers.Serializer[Any]):
    since = serializers.RegexField(
        "^[0-9a-f]{8}-[0-9]{1,18}$",
        default="",
        allow_blank=True,
        help_text="The `cursor` of the last reply. Without it, the list starts at the beginning.",
        error_messages={"invalid": "Give the cursor of an earlier reply, or leave this out."},
    )
    page_size = serializers.IntegerField(min_value=1, max_value=500, default=500)


class ChangeSerializer(serializers.Serializer[Any]):
    type = serializers.ChoiceField(list(KINDS))
    id = typed_field(int | str, help_text="What stands in its address: a number, slug or name.")
    removed = serializers.BooleanField(help_text="Deleted, withdrawn or renamed.")
    url = serializers.URLField()


class ChangesSerializer(ListSerializer):
    results = ChangeSerializer(many=True)
    cursor = serializers.CharField()
    more = serializers.BooleanField(help_text="Whether to ask again at once.")


class ChangesView(APIView):
    @extend_schema(parameters=[ChangesQuerySerializer], responses=ChangesSerializer)
    def get(self, request: Request) -> Response:
        """The public records that have changed, oldest change first. Each is listed once."""
        query = validated(ChangesQuerySerializer, request)
        try:
            page = changes_since(query["since"], query["page_size"])
        except CursorError as error:
            message = "This cursor no longer holds. Empty your copy and start again without it."
            raise RefusalError(410, "cursor_gone", message, "since") from error
        root = request.build_absolute_uri(reverse("api:api-root"))
        results = [
            {
                "type": change.type,
                "id": int(change.key) if KINDS[change.type].key_field == "id" else change.key,
                "removed": change.removed,
                "url": f"{root}{KINDS[change.type].route}/{change.key}/",
            }
            for change in page.changes
        ]
        reply = {"results": results, "cursor": page.cursor, "more": page.more}
        return naming_ignored(Response(reply), request, query)


class DownloadView(APIView):
    content_negotiation_class = AnyAccept

    @extend_schema(
        operation_id="catalog_download",
        responses={(200, "application/zip"): OpenApiTypes.BINARY, 503: ErrorsSerializer},
    )
    def get(self, request: Request) -> HttpResponseBase:
        """The whole public catalog as CSV files: figures, curves, prices, credits and licences."""
        try:
            download = open_download()
        except BusyError as error:
            refusal = RefusalError(503, "unavailable", "The file is being made. Try again soon.")
            refusal.wait = RETRY_SECONDS
            raise refusal from error
        etag = f'"{download.cursor}"'
        if unchanged := get_conditional_response(request, etag):
            download.stream.close()
            unchanged["ETag"] = etag
            return unchanged
        return FileResponse(
            download.stream,
            as_attachment=True,
            filename="catalog.zip",
            content_type="application/zip",
            headers={"ETag": etag},
        )
