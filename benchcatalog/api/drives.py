"""Drives, with their standings and price histories."""

from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from benchcatalog.api.prices import PriceSerializer
from benchcatalog.web.api.fields import RecordSerializer, typed_field
from benchcatalog.web.api.lists import RENDERERS
from drives.models import Drive, Price, site_currency
from drives.prices import record_price
from runs.analysis.rules.uses import RULES, Uses
from runs.fio.records import Note
from runs.models import Standing
from runs.models.standings import FailedUnit, PublishedResult
from runs.rankings.filters import (
    DEFAULT_ORDERING,
    DriveFilter,
    drives_with_standings,
    in_order,
)
from runs.rankings.samples import Sample, samples_of

IN_BYTES = "Give the capacity in bytes, such as 240000000000."


class NewestPriceSerializer(serializers.ModelSerializer[Price]):
    class Meta:
        model = Price
        fields = ["amount", "currency", "date", "source"]


class StandingSerializer(serializers.ModelSerializer[Standing]):
    """A drive's published figures."""

    price = NewestPriceSerializer(allow_null=True, read_only=True)
    uses = typed_field(Uses, help_text="What it is good for. If provisional, by a short write.")
    tool = typed_field(str | None, help_text="What measured its sustained write.")
    site_currency = serializers.SerializerMethodField()
    results = typed_field(
        dict[str, PublishedResult], help_text="For each test, the run that stands for the drive."
    )
    failed_units = typed_field(list[FailedUnit], help_text="Units that failed `verify`.")

    class Meta:
        model = Standing
        exclude = ["drive", "tier", *RULES]

    def get_site_currency(self, _: Standing) -> str:
        return site_currency()


class DriveSerializer(RecordSerializer[Drive]):
    name = serializers.CharField(read_only=True)
    standing = StandingSerializer(read_only=True)

    class Meta:
        model = Drive
        exclude = ["id"]
        extra_kwargs = {
            "capacity_bytes": {
                # Smaller than any floppy disk, so someone has sent gigabytes.
                "min_value": 100_000,
                "error_messages": dict.fromkeys(["min_value", "invalid"], IN_BYTES),
            }
        }


class SampleSerializer(serializers.Serializer[Sample]):
    run = serializers.IntegerField(source="run.pk")
    simulated = serializers.BooleanField(source="run.simulated")
    measured_at = serializers.DateTimeField(source="run.measured_at")
    firmware = serializers.CharField(source="run.firmware")
    unit = serializers.IntegerField(
        allow_null=True, help_text="Runs of one physical drive share it. Counts from the oldest."
    )
    host = serializers.CharField(source="run.host", allow_null=True)
    status = serializers.CharField(source="run.status")
    cache_bytes = serializers.IntegerField(allow_null=True)
    sustained_bytes_per_second = serializers.FloatField(source="run.sustained_bytes_per_second")
    is_compared = serializers.BooleanField(help_text="It counts towards `runs_disagree`.")
    pin_reason = serializers.CharField(source="run.pin_reason")
    caveats = typed_field(list[Note], source="run.caveats")
    credit = serializers.CharField(source="run.credit")
    licence = serializers.CharField(source="run.licence")


class DriveViewSet(viewsets.ModelViewSet[Drive]):
    queryset = in_order(drives_with_standings(), DEFAULT_ORDERING)
    serializer_class = DriveSerializer
    filterset_class: type[DriveFilter] | None = DriveFilter
    renderer_classes = RENDERERS
    lookup_field = "slug"
    lookup_value_regex = r"[-\w]+"

    def filter_queryset(self, queryset: QuerySet[Any]) -> QuerySet[Any]:
        # An empty filter is otherwise ignored, and the first drive would pass for the match.
        names_nothing = not self.request.query_params.get("match", "absent").strip()
        return queryset.none() if names_nothing else super().filter_queryset(queryset)

    @transaction.atomic
    def perform_create(self, serializer: serializers.BaseSerializer[Drive]) -> None:
        serializer.save().refresh_from_db()

    perform_update = perform_create

    @extend_schema(responses=SampleSerializer(many=True))
    @action(detail=True, serializer_class=SampleSerializer, filterset_class=None)
    def samples(self, request: Request, slug: str) -> Response:
        """The drive's ranked and provisional sustained writes, newest first."""
        samples: Any = samples_of(self.get_object())
        page: Any = self.paginate_queryset(samples)
        return self.get_paginated_response(SampleSerializer(page, many=True).data)

    @extend_schema(responses=PriceSerializer(many=True))
    @action(detail=True, serializer_class=PriceSerializer, filterset_class=None)
    def prices(self, request: Request, slug: str) -> Response:
        """The drive's price history, newest first."""
        history: Any = self.get_object().prices.all()
        page: Any = self.paginate_queryset(history)
        return self.get_paginated_response(PriceSerializer(page, many=True).data)

    @extend_schema(responses={201: PriceSerializer})
    @prices.mapping.post
    def add_price(self, request: Request, slug: str) -> Response:
        """Add a price. One that repeats the newest of its day and source makes no second row."""
        drive, serializer = self.get_object(), PriceSerializer(data=request.data)
        serializer.is_valid(raise_exception=True)
        price = record_price(Price(drive=drive, **serializer.validated_data))
        return Response(PriceSerializer(price).data, status=201)
