"""Measurements and their curves."""

from functools import partial
from math import isnan
from typing import Any, cast

from django.core.paginator import Page
from django.db.models import Q, QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, viewsets
from rest_framework.decorators import action
from rest_framework.exceptions import NotFound
from rest_framework.request import Request
from rest_framework.response import Response

from benchcatalog.web.api.fields import typed_field, validated
from benchcatalog.web.api.lists import RENDERERS, ListSerializer, naming_ignored
from benchcatalog.web.paging import KeysFirstPaginator
from runs.analysis.curves.series import Series
from runs.analysis.figures import MeasurementFigures
from runs.models import Measurement, Run
from runs.rankings.filters import MeasurementFilter

CURVE_COLUMNS = (
    *("seconds", "bytes", "bytes_per_second", "low_bytes_per_second", "high_bytes_per_second"),
    *("latency_seconds", "high_latency_seconds"),
)
CURVE_POINTS = 500


class MeasurementSerializer(serializers.Serializer[Measurement]):
    """The same figures as `benchcatalog analyze --json` prints."""

    id = serializers.IntegerField()
    run = serializers.IntegerField(source="run_id")
    drive = serializers.CharField(source="run.drive.slug")
    simulated = serializers.BooleanField(source="run.simulated")

    def get_fields(self) -> dict[str, Any]:
        return super().get_fields() | {
            name: typed_field(hint, source=f"figures.{name}")
            for name, hint in MeasurementFigures.__annotations__.items()
        }


class CurveQuerySerializer(serializers.Serializer[Any]):
    points = serializers.IntegerField(min_value=10, max_value=5000, default=CURVE_POINTS)
    until_seconds = serializers.IntegerField(min_value=1, max_value=10**9, required=False)


class CurvePointSerializer(serializers.Serializer[Any]):
    """A stretch that starts where the one before it ends."""

    seconds = serializers.FloatField(help_text="The stretch's end.")
    bytes = serializers.IntegerField(help_text="Done by its end.")
    bytes_per_second = serializers.FloatField()
    low_bytes_per_second = serializers.FloatField()
    high_bytes_per_second = serializers.FloatField()
    latency_seconds = serializers.FloatField(allow_null=True, help_text="Mean of log windows.")
    high_latency_seconds = serializers.FloatField(allow_null=True, help_text="Its worst window.")
    simulated = serializers.BooleanField()


class CurveSerializer(ListSerializer):
    results = CurvePointSerializer(many=True)


def _is_withdrawn() -> Q:
    # There are few withdrawn runs, so leaving them out is cheaper than joining the rest.
    # SQLite finds them in its index with IN, but not with the NOT that `=False` becomes.
    return Q(run__in=Run.objects.filter(published__in=[False]))


def _count_published(measurements: QuerySet[Measurement]) -> int:
    return max(measurements.count() - measurements.filter(_is_withdrawn()).count(), 0)


class PublishedPaginator(KeysFirstPaginator):
    """Counts and skips all `matching` measurements, and then allows for the few withdrawn ones.

    That is several times quicker than asking of each row whether its run is withdrawn.
    """

    def __init__(
        self, published: QuerySet[Measurement], per_page: int, matching: QuerySet[Measurement]
    ) -> None:
        super().__init__(published, per_page)
        self.published, self.matching, self.count = published, matching, _count_published(matching)

    def rows_of(self, page: Page[Measurement]) -> Any:
        start = (page.number - 1) * self.per_page
        if not start:
            return page.object_list
        # The list is in the order of runs, so the page begins in this run or a later one.
        run_id = self.matching.values_list("run", flat=True)[start:].first() or 0
        start = max(start - _count_published(self.matching.filter(run__lt=run_id)), 0)
        return self.published.filter(run__gte=run_id)[start : start + self.per_page]


class MeasurementViewSet(viewsets.ReadOnlyModelViewSet[Measurement]):
    serializer_class = MeasurementSerializer
    filterset_class: type[MeasurementFilter] | None = MeasurementFilter
    renderer_classes = RENDERERS

    def get_queryset(self) -> QuerySet[Measurement]:
        # Prefetching a foreign key takes one OR for each row, and SQLite stops at 1,000.
        shown = ("figures", "run__origin", "run__drive__slug")
        return Measurement.objects.select_related("run__drive").only(*shown)

    def filter_queryset(self, queryset: Any) -> QuerySet[Measurement, Any]:
        """Withdrawn runs are left out last, so that only matching rows are checked for it."""
        measurements = super().filter_queryset(queryset)
        if self.request.user.is_staff:
            return measurements
        if pagination := cast(Any, self.paginator):
            pagination.django_paginator_class = partial(PublishedPaginator, matching=measurements)
        return measurements.exclude(_is_withdrawn())

    @extend_schema(parameters=[CurveQuerySerializer], responses=CurveSerializer)
    @action(detail=True, filterset_class=None, pagination_class=None)
    def curve(self, request: Request, pk: str) -> Response:
        """The curve in at most `points` stretches, each keeping its lowest and highest speed."""
        measurement, query = self.get_object(), validated(CurveQuerySerializer, request)
        if not (series := measurement.series):
            raise NotFound("This measurement has no curve, because it has no usable log.")
        series = series.until(query.get("until_seconds", float("inf"))).reduced(query["points"])
        flag = {"simulated": measurement.run.simulated}
        rows = [dict(zip(CURVE_COLUMNS, row, strict=True)) | flag for row in curve_rows(series)]
        return naming_ignored(Response({"results": rows}), request, CurveQuerySerializer().fields)


def curve_rows(series: Series) -> list[list[float | None]]:
    """In the order of CURVE_COLUMNS."""
    columns = (
        *(series.seconds, series.done_bytes.round().astype(int), series.bytes_per_second),
        *(series.low_bytes_per_second, series.high_bytes_per_second),
        *(series.latency_seconds, series.high_latency_seconds),
    )
    rows = zip(*(column.tolist() for column in columns), strict=True)
    return [[None if isnan(value) else value for value in row] for row in rows]
