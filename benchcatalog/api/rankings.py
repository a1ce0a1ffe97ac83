"""Rankings, comparisons and copy times."""

from dataclasses import asdict
from functools import partial
from typing import Any, TypedDict

from django.db.models import Case, OuterRef, Subquery, When
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers, viewsets
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from benchcatalog.api.drives import DriveSerializer, StandingSerializer
from benchcatalog.api.measurements import MeasurementSerializer
from benchcatalog.charts.builders.prices import format_amount
from benchcatalog.web.api.fields import DriveField, typed_field, validated
from benchcatalog.web.api.lists import RENDERERS, ListSerializer, naming_ignored
from drives.models import site_currency
from drives.units import GB, TB
from runs.analysis.findings import Findings
from runs.analysis.measured import best_within
from runs.analysis.rules.uses import RULES
from runs.models import Run
from runs.rankings.chosen_runs import find_runs
from runs.rankings.comparison import MAX_COMPARED, Comparison, Contender, find_drives
from runs.rankings.filters import (
    DEFAULT_ORDERING,
    DriveFilter,
    drives_with_standings,
    in_order,
    ranked_drives,
)
from runs.rankings.prices import has_old_price
from runs.rankings.summary import summarise
from runs.workloads.definitions import FILL_PERCENTS, WORKLOADS

OLD_PRICE = "Its price is over 180 days older than the site's newest, and ranks after current ones."


class RankingSerializer(StandingSerializer):
    drive = serializers.CharField(source="drive.slug", read_only=True)
    name = serializers.CharField(source="drive.name", read_only=True)
    simulated = serializers.BooleanField(source="drive.simulated", read_only=True)
    role = serializers.CharField(source="drive.role", read_only=True)
    capacity_bytes = serializers.IntegerField(source="drive.capacity_bytes", read_only=True)
    kind = serializers.CharField(source="drive.kind", read_only=True)
    interface = serializers.CharField(source="drive.interface", read_only=True)
    measured_at = serializers.DateTimeField(source="drive.measured_at", read_only=True)
    host = serializers.CharField(source="drive.host_name", allow_null=True, read_only=True)
    price_is_old = serializers.BooleanField(
        source="drive.price_is_old", read_only=True, help_text=OLD_PRICE
    )

    class Meta(StandingSerializer.Meta):
        exclude = ["tier", "status", *RULES]

    def to_representation(self, instance: Any) -> dict[str, Any]:
        return super().to_representation(instance.standing)


def _of_its_run(field: str) -> Subquery:
    """A join would also be made for each row that is only counted or skipped."""
    return Subquery(Run.objects.filter(pk=OuterRef("standing__run")).values(field))


class RankingViewSet(mixins.ListModelMixin, viewsets.GenericViewSet[Any]):
    """Drives with a ranked run, fastest first. Those without a comparable price sort last."""

    queryset = in_order(ranked_drives(), DEFAULT_ORDERING).annotate(
        host_name=_of_its_run("host__name"),
        measured_at=_of_its_run("measured_at"),
        price_is_old=Case(When(has_old_price(), then=True), default=False),
    )
    serializer_class = RankingSerializer
    filterset_class = DriveFilter
    renderer_classes = RENDERERS


class CopyTimeFigures(TypedDict):
    seconds: float
    estimated: bool


class CopyQuerySerializer(serializers.Serializer[Any]):
    copy_bytes = serializers.IntegerField(min_value=1, max_value=1000 * TB, default=100 * GB)
    fill_fraction = serializers.FloatField(
        default=0, help_text="How full the drive is: 0, or where measured 0.5, 0.75 or 0.9."
    )

    def validate_fill_fraction(self, fraction: float) -> float:
        known = [percent / 100 for percent in FILL_PERCENTS]
        if fraction not in known:
            raise serializers.ValidationError(f"Give one of {', '.join(map(str, known))}.")
        return fraction


class CompareQuerySerializer(CopyQuerySerializer):
    drive = serializers.ListField(child=DriveField(), max_length=MAX_COMPARED, default=list)
    run = serializers.ListField(
        child=serializers.IntegerField(),
        max_length=MAX_COMPARED,
        default=list,
        help_text="Single runs, each in place of its drive's published results.",
    )
    references = serializers.BooleanField(default=True, help_text="Add the reference drives.")
    latency_budget_seconds = serializers.FloatField(min_value=0, max_value=100, default=0.002)

    def validate_run(self, ids: list[int]) -> list[Run]:
        runs, unknown = find_runs(ids)
        if unknown:
            raise serializers.ValidationError(f"No published run has the id {unknown[0]}.")
        return runs

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if not 1 <= len(attrs["drive"]) + len(attrs["run"]) <= MAX_COMPARED:
            raise serializers.ValidationError(
                {"drive": f"Give 1 to {MAX_COMPARED} drives or runs."}
            )
        return attrs


class CopyTimeSerializer(serializers.Serializer[Any]):
    slug = serializers.CharField()
    simulated = serializers.BooleanField()
    copy_bytes = serializers.IntegerField()
    fill_fraction = serializers.FloatField()
    copy_time = serializers.SerializerMethodField(help_text="Null if unmeasured or too small.")
    baseline = serializers.CharField(allow_null=True)
    break_even_bytes = serializers.FloatField(
        allow_null=True, help_text="The copy size from which the HDD baseline stays ahead."
    )

    def get_copy_time(self, row: dict[str, Any]) -> CopyTimeFigures | None:
        return CopyTimeFigures(**asdict(row["copy_time"])) if row["copy_time"] else None  # type: ignore[typeddict-item]


class ContenderSerializer(CopyTimeSerializer):
    drive = DriveSerializer()
    run = serializers.IntegerField(
        allow_null=True, help_text="If it is a chosen run. The drive's standing is then that run's."
    )
    name = serializers.CharField(help_text="Its name, with what tells a chosen run from others.")
    is_reference = serializers.BooleanField()
    is_chosen = serializers.BooleanField(help_text="False for a reference that came along.")
    price_is_old = serializers.BooleanField(help_text=OLD_PRICE)
    sustained_write = MeasurementSerializer(allow_null=True)
    other_tests = MeasurementSerializer(many=True)
    findings = typed_field(Findings)
    best_random_read = serializers.IntegerField(
        allow_null=True, help_text="The measurement with the most IOPS within the latency budget."
    )
    best_random_write = serializers.IntegerField(allow_null=True)


class ComparisonSerializer(ListSerializer):
    summary = serializers.ListField(child=serializers.CharField(), help_text="Who wins what.")
    results = ContenderSerializer(many=True)


def _rows(comparison: Comparison, query: dict[str, Any]) -> list[dict[str, Any]]:
    copies = comparison.copies(query["copy_bytes"], query["fill_fraction"])
    baseline = comparison.baseline
    return [
        {
            "slug": each.drive.slug,
            "simulated": each.drive.simulated,
            "copy_bytes": query["copy_bytes"],
            "fill_fraction": query["fill_fraction"],
            "copy_time": copy.time,
            "baseline": baseline.drive.slug if baseline else None,
            "break_even_bytes": copy.break_even_bytes,
        }
        for each, copy in zip(comparison.contenders, copies, strict=True)
    ]


def _results(contender: Contender, budget_seconds: float) -> dict[str, Any]:
    best_read, best_write = (
        best_within(contender.results.get(test, []), budget_seconds)
        for test in ("random-read", "random-write")
    )
    return {
        "drive": contender.drive,
        "run": contender.run.pk if contender.run else None,
        "name": contender.name,
        "is_reference": contender.is_reference,
        "is_chosen": contender.is_chosen,
        "price_is_old": contender.price_is_old,
        "sustained_write": contender.measurement,
        "other_tests": [step for test in WORKLOADS for step in contender.results.get(test, [])],
        "findings": contender.findings,
        "best_random_read": best_read.pk if best_read else None,
        "best_random_write": best_write.pk if best_write else None,
    }


class CompareView(APIView):
    renderer_classes = RENDERERS

    @extend_schema(parameters=[CompareQuerySerializer], responses=ComparisonSerializer)
    def get(self, request: Request) -> Response:
        """Up to eight drives or runs with their references: every figure of the comparison page."""
        query = validated(CompareQuerySerializer, request)
        drives, _ = find_drives([drive.slug for drive in query["drive"]])
        # DRF reads a boolean that a query string leaves out as false.
        with_references = query["references"] or "references" not in request.query_params
        comparison = Comparison.of(drives, None if with_references else [], runs=query["run"])
        rows = [
            row | _results(each, query["latency_budget_seconds"])
            for row, each in zip(_rows(comparison, query), comparison.contenders, strict=True)
        ]
        summary = summarise(comparison, partial(format_amount, currency=site_currency()))
        response = Response(ComparisonSerializer({"summary": summary, "results": rows}).data)
        return naming_ignored(response, request, CompareQuerySerializer().fields)


class CopyTimeView(APIView):
    @extend_schema(parameters=[CopyQuerySerializer], responses=CopyTimeSerializer)
    def get(self, request: Request, slug: str) -> Response:
        """How long the drive takes to write `copy_bytes`, from empty or from `fill_fraction`."""
        drive = get_object_or_404(drives_with_standings(), slug=slug)
        rows = _rows(Comparison.of([drive]), validated(CopyQuerySerializer, request))
        return Response(CopyTimeSerializer(rows[0]).data)
