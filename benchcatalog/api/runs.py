"""Runs: upload, correct, act on, and download."""

from typing import Any

from django.core.files.storage import default_storage
from django.http import FileResponse, StreamingHttpResponse
from django.utils.cache import add_never_cache_headers
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers, viewsets
from rest_framework.decorators import action
from rest_framework.exceptions import NotFound
from rest_framework.generics import get_object_or_404
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from benchcatalog.api.run_serializers import (
    RunDetailSerializer,
    RunSerializer,
    UploadedRunSerializer,
    UploadSerializer,
)
from benchcatalog.web.api.fields import validated
from benchcatalog.web.api.lists import RENDERERS, AnyAccept
from benchcatalog.web.errors import RefusalError
from benchcatalog.web.uploads import sources_of
from runs.hosts import orders
from runs.ingest.analysis_requests import ask_for_analysis
from runs.ingest.archive.matching import runs_holding
from runs.ingest.corrections import unsaved_details
from runs.ingest.downloads import zipped
from runs.ingest.intake import accept_upload
from runs.ingest.raw_files import open_for_download
from runs.models import RawFile, Run
from runs.models.runs import RunQuerySet
from runs.rankings.filters import RunFilter


class RetrySerializer(serializers.Serializer[Any]):
    confirm_erase = serializers.CharField(default="", allow_blank=True)


class RunViewSet(mixins.UpdateModelMixin, viewsets.ReadOnlyModelViewSet[Run]):
    filterset_class: type[RunFilter] | None = RunFilter
    renderer_classes = RENDERERS
    http_method_names = ["get", "head", "options", "post", "patch"]

    def get_queryset(self) -> RunQuerySet:
        runs = Run.objects.visible_to(self.request.user)
        return runs.listed() if self.action == "list" else runs

    def get_serializer_class(self) -> type[RunSerializer]:
        return RunSerializer if self.action == "list" else RunDetailSerializer

    @extend_schema(
        request={"multipart/form-data": UploadSerializer},
        responses={202: UploadedRunSerializer, 200: UploadedRunSerializer},
    )
    def create(self, request: Request) -> Response:
        """Upload result files or archives, public as given once read. 200 if already stored."""
        stated = validated(UploadSerializer, request)
        sources, host_name = sources_of(stated.pop("files")), stated.pop("host", "")
        sent = Run(**stated, date_stated="measured_at" in stated)
        held = runs_holding(sources, sent)
        run, created = (held[0], False) if held else accept_upload(sent, sources, host_name)
        context = {"request": request, "unsaved": unsaved_details(sent, host_name, run)}
        reply = UploadedRunSerializer(run, context=context)
        return Response(reply.data, status=202 if created else 200)

    @extend_schema(request=None, responses={202: RunDetailSerializer})
    @action(detail=True, methods=["post"])
    def reanalyse(self, request: Request, pk: str) -> Response:
        """Recompute the figures from the raw files."""
        return self._accepted(ask_for_analysis(self.get_object()), "has no files to analyse")

    @extend_schema(request=None, responses={202: RunDetailSerializer})
    @action(detail=True, methods=["post"])
    def cancel(self, request: Request, pk: str) -> Response:
        """Drop a queued run, or stop a running one and keep its partial logs."""
        return self._accepted(orders.cancel(self.get_object()), "is not queued or running")

    @extend_schema(request=None, responses={202: RunDetailSerializer})
    @action(detail=True, methods=["post"])
    def release(self, request: Request, pk: str) -> Response:
        """Give up a lost run, which frees its device and host."""
        return self._accepted(orders.release(self.get_object()), "is not lost")

    @extend_schema(request=RetrySerializer, responses={202: RunDetailSerializer})
    @action(detail=True, methods=["post"])
    def retry(self, request: Request, pk: str) -> Response:
        """Queue a test host's run again, as a new run. An erase must be confirmed anew."""
        run = orders.retry(self.get_object(), **validated(RetrySerializer, request))
        return Response(self.get_serializer(run).data, status=202)

    @extend_schema(responses={(200, "application/zip"): OpenApiTypes.BINARY})
    @action(detail=True, filterset_class=None, content_negotiation_class=AnyAccept)
    def archive(self, request: Request, pk: str) -> StreamingHttpResponse:
        """All its raw files as one zip, which `benchcatalog analyze` reads."""
        run = self.get_object()
        raw_files = list(run.files.public().visible_to(request.user))
        if not raw_files or not all(default_storage.exists(str(each.file)) for each in raw_files):
            raise NotFound("This run has no files, or some are missing from storage.")
        disposition = f'attachment; filename="{run.drive.slug}-run-{run.pk}.zip"'
        return StreamingHttpResponse(
            zipped(raw_files), "application/zip", headers={"Content-Disposition": disposition}
        )

    def _accepted(self, accepted: bool, otherwise: str) -> Response:
        if not accepted:
            raise RefusalError(409, "wrong_state", f"This run {otherwise}.")
        return Response(self.get_serializer(self.get_object()).data, status=202)


class FileDownloadView(APIView):
    content_negotiation_class = AnyAccept

    @extend_schema(responses={(200, "application/octet-stream"): OpenApiTypes.BINARY})
    def get(self, request: Request, pk: int) -> FileResponse:
        """A raw file, byte for byte as it is stored. Always a download, never a page."""
        raw_file = get_object_or_404(RawFile.objects.visible_to(request.user), pk=pk)
        try:
            stream = open_for_download(str(raw_file.file))
        except FileNotFoundError as error:
            raise NotFound("This file is missing from storage.") from error
        response = FileResponse(
            stream,
            as_attachment=True,
            # A browser keeps no folders, and logs in two folders may share a name.
            filename=raw_file.name.replace("/", "_"),
            content_type="application/octet-stream",
            headers={"ETag": f'"{raw_file.sha256}"', "Content-Length": str(raw_file.size_bytes)},
        )
        if raw_file.private:
            add_never_cache_headers(response)
        return response
