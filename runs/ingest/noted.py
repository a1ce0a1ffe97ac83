"""What a worker or `measure` noted about a run, checked before it is stored."""

import json
from dataclasses import asdict
from itertools import count
from math import isfinite
from typing import Any

from rest_framework import serializers

from runs.fio.records import InputError
from runs.models import Host, Run, State
from runs.models.hosts import validate_host_name
from runs.workloads.conditions import CONDITIONS, Conditions
from runs.workloads.definitions import WORKLOADS

MAX_POINTS = 2000
# Leaves room for a number after the name.
HOST_STEM_CHARACTERS = 55


class FiniteField(serializers.FloatField):
    def to_internal_value(self, data: Any) -> float:
        if not isfinite(number := super().to_internal_value(data)):
            self.fail("invalid")
        return number


def points_field() -> serializers.ListField:
    pair = serializers.ListField(child=FiniteField(), min_length=2, max_length=2)
    return serializers.ListField(child=pair, max_length=MAX_POINTS, default=list)


class FactsSerializer(serializers.ModelSerializer[Host]):
    class Meta:
        model = Host
        fields = ["cpu", "memory_bytes", "kernel", "fio_version"]


class ConditionsSerializer(serializers.ModelSerializer[Run]):
    temperatures = points_field()

    class Meta:
        model = Run
        fields = CONDITIONS


class _NoteSerializer(serializers.Serializer[Any]):
    host = serializers.CharField(validators=[validate_host_name])
    facts = FactsSerializer()
    workload = serializers.CharField()
    size_bytes = serializers.IntegerField(min_value=1, max_value=2**62)
    outcome = serializers.ChoiceField([State.DONE, State.FAILED, State.CANCELLED])
    error = serializers.CharField(max_length=2000, allow_blank=True)
    conditions = ConditionsSerializer()


def apply_run_note(run: Run, notes: dict[str, bytes]) -> None:
    """Fills in what the uploader left open. Only for files that a maintainer vouches for."""
    if len(notes) > 1:
        raise InputError(
            f"These are {len(notes)} results of `benchcatalog measure`, each with conditions of "
            f"its own. Send them one at a time: {', '.join(notes)}"
        )
    note = _parse(*notes.popitem())
    for name, value in asdict(Conditions(**note["conditions"])).items():
        if getattr(run, name) in (None, "", []):
            setattr(run, name, value)
    if not run.workload and note["workload"] in WORKLOADS:
        run.workload = note["workload"]
    run.outcome, run.error = note["outcome"], note["error"]
    run.device_size_bytes = note["size_bytes"]
    run.host = run.host or _host_like(note["host"], note["facts"])
    # A test host's worker reports these itself.
    if not run.host.last_seen and _may_be(run.host, note["facts"]):
        Host.objects.filter(pk=run.host.pk).update(**note["facts"])


def _parse(file: str, content: bytes) -> dict[str, Any]:
    problem = f"{file} is not as `benchcatalog measure` writes it"
    try:
        note = _NoteSerializer(data=json.loads(content))
        if note.is_valid():
            return dict(note.validated_data)
    except (ValueError, OverflowError, RecursionError) as error:
        raise InputError(f"{problem}.") from error
    raise InputError(f"{problem}: check its {', '.join(note.errors)}.")


def _host_like(name: str, facts: dict[str, Any]) -> Host:
    """Many machines are called localhost or raspberrypi, so another one gets a number."""
    stem = name[:HOST_STEM_CHARACTERS]
    names = (name if number == 1 else f"{stem}-{number}" for number in count(1))
    return next(host for host in map(Host.objects.named, names) if _may_be(host, facts))


def _may_be(host: Host, facts: dict[str, Any]) -> bool:
    return not host.simulated and host.cpu in ("", facts.get("cpu"))
