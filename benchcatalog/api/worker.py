"""The routes that a test host's worker calls. A host's token reaches only that host's runs."""

from dataclasses import fields
from typing import Any, cast

from drf_spectacular.utils import extend_schema
from rest_framework import serializers, viewsets
from rest_framework.decorators import action
from rest_framework.generics import get_object_or_404
from rest_framework.request import Request
from rest_framework.response import Response

from benchcatalog.web.api.fields import validated
from benchcatalog.web.errors import RefusalError
from benchcatalog.web.permissions import IsHost
from benchcatalog.web.uploads import sources_of
from runs.hosts import reports, results
from runs.ingest.noted import ConditionsSerializer, FactsSerializer, FiniteField, points_field
from runs.models import Device, Host, Run, State
from runs.worker.protocol import ClaimReply, DeviceReport, Heartbeat
from runs.workloads.conditions import Conditions

MAX_DEVICES = 256
MAX_WORKLOADS = 200


class ReportedDeviceSerializer(serializers.ModelSerializer[Device]):
    name = serializers.SlugField(max_length=40)

    class Meta:
        model = Device
        fields = [each.name for each in fields(DeviceReport)]


class ReadinessSerializer(serializers.Serializer[Any]):
    # Not choices: a newer worker may know more than this site does.
    workloads = serializers.ListField(
        child=serializers.CharField(max_length=100), max_length=MAX_WORKLOADS, required=False
    )
    broker = serializers.CharField(max_length=10, required=False)
    broker_problem = serializers.CharField(max_length=200, allow_blank=True, required=False)


class ReportSerializer(serializers.Serializer[Any]):
    facts = FactsSerializer()
    devices = serializers.ListField(child=ReportedDeviceSerializer(), max_length=MAX_DEVICES)
    busy_run_ids = serializers.ListField(child=serializers.IntegerField(max_value=2**62))
    readiness = ReadinessSerializer(required=False)

    def validate_devices(self, devices: list[Any]) -> list[DeviceReport]:
        return [DeviceReport(**device) for device in devices]


class NonceSerializer(serializers.Serializer[Any]):
    nonce = serializers.RegexField("^[0-9a-f]{32}$")


class HeartbeatSerializer(NonceSerializer):
    step = serializers.CharField(max_length=200, allow_blank=True)
    fraction = FiniteField(min_value=0, max_value=1)
    seconds_left = FiniteField(min_value=0, max_value=10**9, allow_null=True)
    curve = points_field()


class ResultSerializer(NonceSerializer):
    outcome = serializers.ChoiceField([State.DONE, State.FAILED, State.CANCELLED])
    error = serializers.CharField(max_length=2000, allow_blank=True, default="")
    conditions = serializers.JSONField()
    files = serializers.ListField(child=serializers.FileField(allow_empty_file=True), default=list)

    def validate_conditions(self, given: Any) -> Conditions:
        return Conditions(**ConditionsSerializer().run_validation(given))


@extend_schema(exclude=True)
class WorkerViewSet(viewsets.ViewSet):
    permission_classes = [IsHost]
    throttle_classes = []

    @action(detail=False, methods=["post"])
    def report(self, request: Request) -> Response:
        reports.record_report(self._host(), **validated(ReportSerializer, request))
        return Response({"name": self._host().name})

    @action(detail=False, methods=["post"], url_path=r"runs/(?P<run_id>\d+)/claim")
    def claim(self, request: Request, run_id: str) -> Response:
        run = self._run(run_id)
        if not reports.claim(self._host(), run, **validated(NonceSerializer, request)):
            raise RefusalError(409, "wrong_state", "This run is not this host's next.")
        return Response(
            ClaimReply(
                id=run.pk,
                workload=run.workload,
                device=str(run.device),
                identity=run.device_identity,
                confirmed_identity=run.device_identity if run.erase_confirmed else "",
                size_bytes=run.device_size_bytes,
                rest_seconds=run.ordered_rest_seconds,
                duration_seconds=run.duration_seconds,
                pause_seconds=run.pause_seconds,
            )
        )

    @action(detail=False, methods=["post"], url_path=r"runs/(?P<run_id>\d+)/heartbeat")
    def heartbeat(self, request: Request, run_id: str) -> Response:
        run, progress = self._run(run_id), validated(HeartbeatSerializer, request)
        carry_on = reports.record_heartbeat(run, progress.pop("nonce"), cast(Heartbeat, progress))
        return Response({"cancel": not carry_on})

    @action(detail=False, methods=["post"], url_path=r"runs/(?P<run_id>\d+)/result")
    def result(self, request: Request, run_id: str) -> Response:
        run, result = self._run(run_id), validated(ResultSerializer, request)
        if result.pop("nonce") != run.worker_nonce:
            raise RefusalError(409, "wrong_state", "Another claim owns this run.", "nonce")
        results.record_result(run, sources=sources_of(result.pop("files")), **result)
        return Response(results.receipt(run), status=202)

    def _host(self) -> Host:
        return cast(Host, self.request.auth)

    def _run(self, run_id: str) -> Run:
        return get_object_or_404(self._host().runs.exclude(device=None), pk=run_id)
