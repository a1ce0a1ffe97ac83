"""Rankings, comparisons and copy times."""

from dataclasses import asdict
from typing import Any, TypedDict

from django.db.models import F
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers, viewsets
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from benchcatalog.api.drives import DriveSerializer, StandingSerializer
from benchcatalog.api.fields import DriveField, validated
from benchcatalog.api.lists import RENDERERS
from benchcatalog.api.measurements import MeasurementSerializer
from drives.units import GB, TB
from runs.models import Measurement
from runs.rankings.comparison import (
    MAX_COMPARED,
    OTHER_PATTERNS,
    Contender,
    baseline_of,
    best_within,
    find_drives,
    line_up,
    other_tests,
    references_for,
)
from runs.rankings.filters import (
    DEFAULT_ORDERING,
    DriveFilter,
    drives_with_standings,
    in_order,
    ranked_drives,
)


class RankingSerializer(StandingSerializer):
    drive = serializers.CharField(source="drive.slug", read_only=True)
    name = serializers.CharField(source="drive.name", read_only=True)
    simulated = serializers.BooleanField(source="drive.simulated", read_only=True)
    role = serializers.CharField(source="drive.role", read_only=True)
    capacity_bytes = serializers.IntegerField(source="drive.capacity_bytes", read_only=True)
    host = serializers.CharField(source="drive.host_name", allow_null=True, read_only=True)

    class Meta(StandingSerializer.Meta):
        exclude = ["tier", "status"]

    def to_representation(self, instance: Any) -> dict[str, Any]:
        return super().to_representation(instance.standing)


class RankingViewSet(mixins.ListModelMixin, viewsets.GenericViewSet[Any]):
    """Drives with a ranked run, fastest first. Those without a comparable price sort last."""

    queryset = in_order(ranked_drives(), DEFAULT_ORDERING).annotate(
        host_name=F("standing__run__host__name")
    )
    serializer_class = RankingSerializer
    filterset_class = DriveFilter
    renderer_classes = RENDERERS


class CopyTimeFigures(TypedDict):
    seconds: float
    estimated: bool


class CopyQuerySerializer(serializers.Serializer[Any]):
    copy_bytes = serializers.IntegerField(min_value=1, max_value=1000 * TB, default=100 * GB)


class CompareQuerySerializer(CopyQuerySerializer):
    drive = serializers.ListField(child=DriveField(), min_length=1, max_length=MAX_COMPARED)
    references = serializers.BooleanField(default=True, help_text="Add the reference drives.")
    latency_budget_seconds = serializers.FloatField(min_value=0, max_value=100, default=0.002)


class CopyTimeSerializer(serializers.Serializer[Any]):
    slug = serializers.CharField()
    simulated = serializers.BooleanField()
    copy_bytes = serializers.IntegerField()
    copy_time = serializers.SerializerMethodField(help_text="Null if unmeasured or too small.")
    baseline = serializers.CharField(allow_null=True)
    break_even_bytes = serializers.FloatField(
        allow_null=True, help_text="The copy size from which the HDD baseline stays ahead."
    )

    def get_copy_time(self, row: dict[str, Any]) -> CopyTimeFigures | None:
        return CopyTimeFigures(**asdict(row["copy_time"])) if row["copy_time"] else None  # type: ignore[typeddict-item]


class ContenderSerializer(CopyTimeSerializer):
    drive = DriveSerializer()
    is_reference = serializers.BooleanField()
    sustained_write = MeasurementSerializer(allow_null=True)
    other_tests = MeasurementSerializer(many=True)
    best_random_read = serializers.IntegerField(
        allow_null=True, help_text="The measurement with the most IOPS within the latency budget."
    )
    best_random_write = serializers.IntegerField(allow_null=True)


class ComparisonSerializer(serializers.Serializer[Any]):
    results = ContenderSerializer(many=True)


def _copy_row(contender: Contender, baseline: Contender | None, copy_bytes: int) -> dict[str, Any]:
    return {
        "slug": contender.drive.slug,
        "simulated": contender.drive.simulated,
        "copy_bytes": copy_bytes,
        "copy_time": contender.copy_time(copy_bytes),
        "baseline": baseline and baseline.drive.slug,
        "break_even_bytes": contender.break_even_bytes(baseline),
    }


class CompareView(APIView):
    renderer_classes = RENDERERS

    @extend_schema(parameters=[CompareQuerySerializer], responses=ComparisonSerializer)
    def get(self, request: Request) -> Response:
        """Up to eight drives with their references: every figure of the comparison page."""
        query = validated(CompareQuerySerializer, request)
        drives, _ = find_drives([drive.slug for drive in query["drive"]])
        # DRF reads a boolean that a query string leaves out as false.
        with_references = query["references"] or "references" not in request.query_params
        contenders = line_up(drives, references_for(drives) if with_references else [])
        tests = other_tests([each.drive for each in contenders])
        baseline, rows = baseline_of(contenders), []
        for each in contenders:
            found = {pattern: tests.get((each.drive.pk, pattern), []) for pattern in OTHER_PATTERNS}
            row = _copy_row(each, baseline, query["copy_bytes"]) | {
                "drive": each.drive,
                "is_reference": each.is_reference,
                "sustained_write": each.measurement,
                "other_tests": [test for sweep in found.values() for test in sweep],
                "best_random_read": _best(found["randread"], query["latency_budget_seconds"]),
                "best_random_write": _best(found["randwrite"], query["latency_budget_seconds"]),
            }
            rows.append(row)
        return Response(ComparisonSerializer({"results": rows}).data)


def _best(sweep: list[Measurement], budget_seconds: float) -> int | None:
    best = best_within(sweep, budget_seconds)
    return best.pk if best else None


class CopyTimeView(APIView):
    @extend_schema(parameters=[CopyQuerySerializer], responses=CopyTimeSerializer)
    def get(self, request: Request, slug: str) -> Response:
        """How long the empty drive takes to write `copy_bytes`."""
        drive = get_object_or_404(drives_with_standings(), slug=slug)
        contenders = line_up([drive], references_for([drive]))
        copy_bytes = validated(CopyQuerySerializer, request)["copy_bytes"]
        row = _copy_row(contenders[0], baseline_of(contenders), copy_bytes)
        return Response(CopyTimeSerializer(row).data)
