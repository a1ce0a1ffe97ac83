"""Runs as the API shows and takes them."""

from typing import Any, TypedDict

from rest_framework import serializers

from benchcatalog.api.measurements import MeasurementSerializer
from benchcatalog.web.api.fields import (
    AnyCaseChoiceField,
    DriveField,
    RecordSerializer,
    typed_field,
)
from runs.analysis.findings import Findings
from runs.fio.records import Note
from runs.ingest.corrections import STATED_FIELDS, save_correction, twin_warnings
from runs.models import Host, RawFile, Run
from runs.models.hosts import validate_host_name


class ValidityFigures(TypedDict):
    ranked: bool
    status: str
    sound: bool
    reasons: list[Note]
    caveats: list[Note]


class SkippedFile(TypedDict):
    file: str
    reason: str
    stored: bool


class Progress(TypedDict):
    step: str
    fraction: float
    seconds_left: float | None
    curve: list[list[float]]


class HostField(serializers.SlugRelatedField[Host]):
    def to_internal_value(self, data: Any) -> Host:
        name = serializers.CharField(validators=[validate_host_name]).run_validation(data)
        return super().to_internal_value(name)


class RawFileSerializer(serializers.ModelSerializer[RawFile]):
    url = serializers.HyperlinkedIdentityField("api:file-download")

    class Meta:
        model = RawFile
        fields = ["id", "name", "size_bytes", "sha256", "url"]


class RunSerializer(RecordSerializer[Run]):
    drive = DriveField()
    host = HostField(
        slug_field="name", queryset=Host.objects.all(), allow_null=True, required=False
    )
    simulated = serializers.BooleanField(read_only=True)
    validity = serializers.SerializerMethodField()
    tests = typed_field(list[str], help_text="The tests that its measurements are.")
    tool = typed_field(
        str | None, help_text="What measured it. Each measurement names its own too."
    )

    class Meta:
        model = Run
        fields = [
            *("id", "drive", "host", "origin", "simulated", "state", "error", "published"),
            *("created_at", "analysis_version", "validity"),
            *("tests", "tool", "picked_measurement", "sustained_bytes_per_second", *STATED_FIELDS),
            "pin_reason",
        ]

    def get_validity(self, run: Run) -> ValidityFigures:
        return ValidityFigures(
            ranked=run.ranked,
            status=run.status,
            sound=run.ranked or run.comparable,
            reasons=run.reasons,
            caveats=run.caveats,
        )

    def update(self, instance: Run, validated_data: dict[str, Any]) -> Run:
        changed = {n: value for n, value in validated_data.items() if getattr(instance, n) != value}
        if instance.publish_when_read and "published" in validated_data:
            changed["published"] = validated_data["published"]
        for name, value in changed.items():
            setattr(instance, name, value)
        save_correction(instance, changed)
        return instance


class RunDetailSerializer(RunSerializer):
    measurements = MeasurementSerializer(many=True, read_only=True)
    files = RawFileSerializer(many=True, read_only=True, source="files.public")
    findings = typed_field(Findings)
    skipped = typed_field(list[SkippedFile])
    progress = typed_field(Progress | None)
    temperatures = typed_field(list[list[float]], help_text="Pairs of seconds and °C.")
    job_files = typed_field(dict[str, str])

    class Meta(RunSerializer.Meta):
        fields = [
            *RunSerializer.Meta.fields,
            *("measurements", "files", "skipped", "progress", "temperatures", "job_files"),
            "findings",
        ]

    def to_representation(self, instance: Run) -> dict[str, Any]:
        shown = super().to_representation(instance)
        if instance.is_unread and not self.context["request"].user.is_staff:
            shown |= {"files": [], "skipped": []}
        return shown


class UploadedRunSerializer(RunDetailSerializer):
    warnings = serializers.SerializerMethodField(
        help_text="Details that were not saved, and other drives that have the same files."
    )

    class Meta(RunDetailSerializer.Meta):
        fields = [*RunDetailSerializer.Meta.fields, "warnings"]

    def get_warnings(self, run: Run) -> list[str]:
        warnings = twin_warnings(run)
        if unsaved := self.context["unsaved"]:
            warnings.append(
                f"These files were uploaded before, so these were not saved: {', '.join(unsaved)}. "
                f"PATCH runs/{run.pk}/ to correct them."
            )
        return warnings


class UploadSerializer(serializers.ModelSerializer[Run]):
    serializer_choice_field = AnyCaseChoiceField

    drive = DriveField()
    host = serializers.CharField(
        required=False, allow_blank=True, validators=[validate_host_name], help_text="Made if new."
    )
    files = serializers.ListField(child=serializers.FileField(allow_empty_file=True), min_length=1)

    class Meta:
        model = Run
        fields = ["drive", "host", "files", *STATED_FIELDS]
        validators: list[Any] = []
        extra_kwargs = {
            name: {"help_text": "Counts only where the files do not say."}
            for name in ("workload", "block_bytes", "queue_depth")
        }
