"""Test hosts, their devices, and ordering runs from them."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from benchcatalog.api.fields import DriveField, RecordSerializer, validated
from benchcatalog.api.lists import RENDERERS
from runs.hosts import orders
from runs.models import Device, Host
from runs.workloads.steps import DEFAULT_REST_SECONDS, MAX_DURATION_SECONDS, MAX_REST_SECONDS

PRIVATE_DEVICE_FIELDS = ("identity", "serial", "problem")


class DeviceSerializer(serializers.ModelSerializer[Device]):
    """Only maintainers get `identity`, `serial` and `problem`."""

    class Meta:
        model = Device
        exclude = ["id", "host"]

    def to_representation(self, instance: Device) -> dict[str, Any]:
        shown = super().to_representation(instance)
        if not self.context["request"].user.is_staff:
            for name in PRIVATE_DEVICE_FIELDS:
                del shown[name]
        return shown


class HostSerializer(RecordSerializer[Host]):
    online = serializers.BooleanField(read_only=True)
    devices = DeviceSerializer(many=True, read_only=True)

    class Meta:
        model = Host
        exclude = ["id", "token_digest"]

    def validate_name(self, name: str) -> str:
        if isinstance(self.instance, Host) and name != self.instance.name:
            raise serializers.ValidationError("A host keeps its name: its queue is named after it.")
        return name


class NewHostSerializer(HostSerializer):
    token = serializers.SerializerMethodField(help_text="Shown only in this reply.")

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


class QueuedSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField(help_text="The first of `ids`.")
    ids = serializers.ListField(child=serializers.IntegerField())
    state = serializers.CharField()
    estimated_seconds = serializers.FloatField()
    estimated_written_bytes = serializers.IntegerField()
    warnings = serializers.ListField(child=serializers.CharField())


class HostViewSet(mixins.UpdateModelMixin, viewsets.ReadOnlyModelViewSet[Host]):
    queryset = Host.objects.prefetch_related("devices")
    serializer_class = HostSerializer
    renderer_classes = RENDERERS
    lookup_field = "name"
    lookup_value_regex = r"[-\w.]+"
    http_method_names = ["get", "head", "options", "post", "patch", "delete"]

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
        return Response(status=204)

    @extend_schema(request=OrderSerializer, responses={202: QueuedSerializer})
    @action(detail=True, methods=["post"])
    def runs(self, request: Request, name: str) -> Response:
        """Queue one workload, or `suite` for all five in order."""
        host, order = self.get_object(), validated(OrderSerializer, request)
        if not (device := host.devices.filter(name=order.pop("device")).first()):
            raise serializers.ValidationError({"device": f"{host} has reported no such device."})
        drive, workloads = order.pop("drive"), orders.workloads_in(order.pop("workload"))
        runs = orders.queue_runs(device, drive, workloads, **order)
        estimate = orders.estimate_order(
            device, drive, workloads, order["rest_seconds"], order["duration_seconds"]
        )
        reply = {
            "id": runs[0].pk,
            "ids": [run.pk for run in runs],
            "state": runs[0].state,
            "estimated_seconds": estimate.seconds,
            "estimated_written_bytes": estimate.written_bytes,
            "warnings": orders.mismatches(device, drive),
        }
        return Response(QueuedSerializer(reply).data, status=202)

    def _with_new_token(self, host: Host) -> Response:
        context = {"request": self.request, "token": host.issue_token()}
        return Response(NewHostSerializer(host, context=context).data, status=201)
