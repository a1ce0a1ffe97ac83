"""Test hosts, their devices, and ordering runs from them."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers, viewsets
from rest_framework.decorators import action
from rest_framework.exceptions import NotFound
from rest_framework.permissions import IsAdminUser
from rest_framework.request import Request
from rest_framework.response import Response

from benchcatalog.api.runs import RetrySerializer
from benchcatalog.web.api.fields import DriveField, RecordSerializer, validated
from benchcatalog.web.api.lists import RENDERERS
from benchcatalog.web.errors import RefusalError
from runs.hosts import orders, resuming, review
from runs.hosts.placed import PlacedOrder
from runs.hosts.waiting import obstacle, waiting_for
from runs.models import Device, Host, Run
from runs.models.hosts import HostQuerySet
from runs.rankings.revision import mark_changed
from runs.workloads.steps import (
    DEFAULT_REST_SECONDS,
    MAX_DURATION_SECONDS,
    MAX_PAUSE_SECONDS,
    MAX_PAUSES,
    MAX_REST_SECONDS,
)

PRIVATE_DEVICE_FIELDS = ("identity", "serial", "problem", "remedy")
ORDER_PATH = f"orders/(?P<order_key>{orders.ORDER_KEY_PATTERN})"


class DeviceSerializer(serializers.ModelSerializer[Device]):
    """Only maintainers get `identity`, `serial`, `problem` and `remedy`."""

    workloads = serializers.SerializerMethodField(help_text="What can be ordered, suites included.")

    class Meta:
        model = Device
        exclude = ["id", "host"]

    def get_workloads(self, device: Device) -> list[str]:
        return orders.choices_for(device)

    def to_representation(self, instance: Device) -> dict[str, Any]:
        shown = super().to_representation(instance)
        if not self.context["request"].user.is_staff:
            for name in PRIVATE_DEVICE_FIELDS:
                del shown[name]
        return shown


class HostSerializer(RecordSerializer[Host]):
    online = serializers.BooleanField(read_only=True)
    workloads = serializers.ListField(
        child=serializers.CharField(), read_only=True, help_text="Those that its worker knows."
    )
    devices = DeviceSerializer(many=True, read_only=True)

    class Meta:
        model = Host
        fields = [
            *("name", "cpu", "memory_bytes", "kernel", "fio_version", "controller", "simulated"),
            *("online", "last_seen", "workloads", "devices"),
        ]

    def validate_name(self, name: str) -> str:
        if isinstance(self.instance, Host) and name != self.instance.name:
            raise serializers.ValidationError("A host keeps its name: its queue is named after it.")
        return name


class NewHostSerializer(HostSerializer):
    token = serializers.SerializerMethodField(help_text="Shown only in this reply.")

    class Meta(HostSerializer.Meta):
        fields = [*HostSerializer.Meta.fields, "token"]

    def get_token(self, host: Host) -> str:
        return str(self.context["token"])


class OrderSerializer(serializers.Serializer[Any]):
    device = serializers.CharField(help_text="The device's name.")
    drive = DriveField()
    workload = serializers.ChoiceField(orders.ORDER_CHOICES)
    rest_seconds = serializers.IntegerField(
        min_value=0, max_value=MAX_REST_SECONDS, default=DEFAULT_REST_SECONDS
    )
    duration_seconds = serializers.IntegerField(
        min_value=1, max_value=MAX_DURATION_SECONDS, default=None, help_text="Of each timed job."
    )
    confirm_erase = serializers.CharField(
        default="", allow_blank=True, help_text="The device's identity, if the workload erases it."
    )
    pause_seconds = serializers.ListField(
        child=serializers.IntegerField(min_value=0, max_value=MAX_PAUSE_SECONDS),
        max_length=MAX_PAUSES,
        allow_null=True,
        default=None,
        help_text="The pauses of cache-recovery.",
    )
    order_key = serializers.RegexField(
        f"^{orders.ORDER_KEY_PATTERN}$",
        required=False,
        help_text="Your own name for the order. Sent again, it answers 200 and queues nothing.",
        error_messages={"invalid": "A key has up to 64 letters, digits, hyphens and underscores."},
    )


class QueuedSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField(help_text="The first of `ids`.")
    ids = serializers.ListField(child=serializers.IntegerField())
    order_key = serializers.CharField()
    state = serializers.CharField()
    estimated_seconds = serializers.FloatField()
    estimated_written_bytes = serializers.IntegerField()
    warnings = serializers.ListField(child=serializers.CharField())


class OrderedRunSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField()
    workload = serializers.CharField()
    state = serializers.CharField()
    waiting = serializers.SerializerMethodField(help_text="Why a queued run has not started.")

    def get_waiting(self, run: Run) -> str | None:
        return str(waiting) if (waiting := waiting_for(run)) else None


class PlacedOrderSerializer(serializers.Serializer[Any]):
    title = serializers.CharField()
    order_key = serializers.CharField(source="first.order_key")
    estimated_written_bytes = serializers.IntegerField(source="written_bytes", allow_null=True)
    runs = OrderedRunSerializer(many=True)
    rest = serializers.SerializerMethodField(help_text="The workloads that `resume/` would queue.")

    def get_rest(self, order: PlacedOrder) -> list[str]:
        rest = resuming.rest_of(order)
        return list(rest.order.workloads) if rest and not rest.placed else []


class HostViewSet(mixins.UpdateModelMixin, viewsets.ReadOnlyModelViewSet[Host]):
    queryset = Host.objects.none()
    serializer_class = HostSerializer
    renderer_classes = RENDERERS
    lookup_field = "name"
    lookup_value_regex = r"[-\w.]+"
    http_method_names = ["get", "head", "options", "post", "patch", "delete"]

    def get_queryset(self) -> HostQuerySet:
        return Host.objects.visible_to(self.request.user).prefetch_related("devices")

    @extend_schema(responses={201: NewHostSerializer})
    def create(self, request: Request) -> Response:
        serializer = self.get_serializer(data=request.data)
        serializer.is_valid(raise_exception=True)
        return self._with_new_token(serializer.save())

    @extend_schema(request=None, responses={201: NewHostSerializer})
    @action(detail=True, methods=["post"])
    def token(self, request: Request, name: str) -> Response:
        """Replace the host's token."""
        return self._with_new_token(self.get_object())

    @extend_schema(request=None, responses={204: None})
    @token.mapping.delete
    def revoke_token(self, request: Request, name: str) -> Response:
        self.get_object().revoke_token()
        mark_changed()
        return Response(status=204)

    @extend_schema(
        request=OrderSerializer, responses={202: QueuedSerializer, 200: QueuedSerializer}
    )
    @action(detail=True, methods=["post"])
    def runs(self, request: Request, name: str) -> Response:
        """Queue one workload, or `suite` or `full-suite` for several in order."""
        host, asked = self.get_object(), validated(OrderSerializer, request)
        order = _order(host, asked)
        try:
            runs, is_new = orders.place(order, asked["confirm_erase"], asked.get("order_key", ""))
        except orders.KeyReusedError as error:
            message = "This key belongs to an order for something else. Nothing was queued."
            raise RefusalError(409, "conflict", message, "order_key") from error
        estimate = review.estimate_order(**vars(order))
        warnings = review.mismatches(order.device, order.drive)
        if is_new and (found := obstacle(host)):
            warnings.append(str(found))
        reply = {
            "id": runs[0].pk,
            "ids": [run.pk for run in runs],
            "order_key": runs[0].order_key,
            "state": runs[0].state,
            "estimated_seconds": estimate.seconds,
            "estimated_written_bytes": estimate.written_bytes,
            "warnings": warnings,
        }
        return Response(QueuedSerializer(reply).data, status=202 if is_new else 200)

    @extend_schema(responses=PlacedOrderSerializer)
    @action(detail=True, url_path=ORDER_PATH, permission_classes=[IsAdminUser])
    def order(self, request: Request, name: str, order_key: str) -> Response:
        """The runs of one order, and why any of them waits. For maintainers."""
        return Response(PlacedOrderSerializer(self._placed(order_key)).data)

    @extend_schema(request=None, responses={202: PlacedOrderSerializer})
    @action(detail=True, methods=["post"], url_path=f"{ORDER_PATH}/cancel")
    def cancel_order(self, request: Request, name: str, order_key: str) -> Response:
        """Cancel all that is left of an order."""
        if not orders.cancel_order(self._placed(order_key).first):
            raise RefusalError(409, "wrong_state", "No run of this order is queued or running.")
        return Response(PlacedOrderSerializer(self._placed(order_key)).data, status=202)

    @extend_schema(
        request=RetrySerializer, responses={202: PlacedOrderSerializer, 200: PlacedOrderSerializer}
    )
    @action(detail=True, methods=["post"], url_path=f"{ORDER_PATH}/resume")
    def resume_order(self, request: Request, name: str, order_key: str) -> Response:
        """Queue what an order left undone, as one new order. An erase must be confirmed anew."""
        run = self._placed(order_key).first
        try:
            runs, is_new = resuming.resume(run, **validated(RetrySerializer, request))
        except resuming.NothingLeftError as error:
            raise RefusalError(409, "wrong_state", str(error)) from error
        return Response(PlacedOrderSerializer(PlacedOrder(runs)).data, 202 if is_new else 200)

    def _placed(self, order_key: str) -> PlacedOrder:
        if not (runs := orders.runs_with_key(self.get_object(), order_key)):
            raise NotFound("This host has no order with that key.")
        return PlacedOrder(runs)

    def perform_update(self, serializer: serializers.BaseSerializer[Host]) -> None:
        serializer.save()
        mark_changed()

    def _with_new_token(self, host: Host) -> Response:
        context = {"request": self.request, "token": host.issue_token()}
        mark_changed()
        return Response(NewHostSerializer(host, context=context).data, status=201)


def _order(host: Host, asked: dict[str, Any]) -> orders.Order:
    if not (device := host.devices.filter(name=asked["device"]).first()):
        raise serializers.ValidationError({"device": f"{host} has reported no such device."})
    return orders.Order(
        device,
        asked["drive"],
        orders.workloads_in(asked["workload"], device),
        asked["rest_seconds"],
        asked["duration_seconds"],
        asked["pause_seconds"] or (),
    )
