"""Prices and exchange rates."""

from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers, viewsets
from rest_framework.request import Request
from rest_framework.response import Response

from benchcatalog.web.api.fields import DriveField, RecordSerializer
from benchcatalog.web.api.lists import RENDERERS
from drives.models import ExchangeRate, Price, site_currency
from drives.prices import record_prices, sighting
from runs.rankings.filters import PriceFilter

MAX_PRICES_AT_ONCE = 1000


class PriceSerializer(RecordSerializer[Price]):
    drive = serializers.CharField(source="drive.slug", read_only=True)
    simulated = serializers.BooleanField(source="drive.simulated", read_only=True)

    class Meta:
        model = Price
        fields = ["id", "drive", "simulated", "amount", "currency", "date", "source"]


class DrivesPriceSerializer(PriceSerializer):
    drive = DriveField()  # type: ignore[assignment]


class ManyPricesSerializer(serializers.Serializer[Any]):
    prices = DrivesPriceSerializer(many=True, allow_empty=False, max_length=MAX_PRICES_AT_ONCE)  # type: ignore[call-arg]

    def validate_prices(self, rows: list[dict[str, Any]]) -> list[Price]:
        """Two amounts for one sighting would each replace the other whenever they are sent."""
        prices = [Price(**row) for row in rows]
        firsts: dict[object, int] = {}
        contradictions = {}
        for index, price in enumerate(prices):
            first = firsts.setdefault(sighting(price), index)
            if prices[first].amount != price.amount:
                message = f"Price {first} has another amount for this drive, day and source."
                contradictions[str(index)] = {"amount": message}
        if contradictions:
            raise serializers.ValidationError(contradictions)
        return prices


class StoredPricesSerializer(serializers.Serializer[Any]):
    added = serializers.IntegerField(help_text="How many were new.")
    results = PriceSerializer(many=True)


class PriceViewSet(mixins.DestroyModelMixin, viewsets.ReadOnlyModelViewSet[Price]):
    queryset = Price.objects.select_related("drive")
    serializer_class = PriceSerializer
    filterset_class = PriceFilter
    renderer_classes = RENDERERS

    @extend_schema(
        request={"application/json": ManyPricesSerializer}, responses={201: StoredPricesSerializer}
    )
    def create(self, request: Request) -> Response:
        """Add up to 1,000 prices: all, or none. Sent again, they answer with the same rows."""
        body: Any = request.data
        serializer = ManyPricesSerializer(data={"prices": body} if isinstance(body, list) else body)
        serializer.is_valid(raise_exception=True)
        prices, added = record_prices(serializer.validated_data["prices"])
        return Response(StoredPricesSerializer({"added": added, "results": prices}).data, 201)


class ExchangeRateSerializer(RecordSerializer[ExchangeRate]):
    class Meta:
        model = ExchangeRate
        fields = ["currency", "base", "rate", "date"]


class ExchangeRateViewSet(viewsets.ModelViewSet[ExchangeRate]):
    """What one unit of a currency is worth in the site's. Prices without a rate are not ranked."""

    serializer_class = ExchangeRateSerializer
    renderer_classes = RENDERERS
    lookup_field = "currency"
    lookup_value_regex = "[A-Z]{3}"

    def get_queryset(self) -> QuerySet[ExchangeRate, Any]:
        return ExchangeRate.objects.filter(base=site_currency())
