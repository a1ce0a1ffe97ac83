"""The public catalog as CSV files in a zip, with the API's own fields."""

import csv
import io
import json
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from types import SimpleNamespace
from typing import Any
from zipfile import ZipFile

from django.conf import settings
from django.contrib.auth.models import AnonymousUser
from django.db.models import QuerySet
from rest_framework.serializers import BaseSerializer

from benchcatalog.api.drives import DriveSerializer
from benchcatalog.api.hosts import HostSerializer
from benchcatalog.api.measurements import (
    CURVE_COLUMNS,
    CURVE_POINTS,
    MeasurementSerializer,
    curve_rows,
)
from benchcatalog.api.prices import ExchangeRateSerializer, PriceSerializer
from benchcatalog.api.run_serializers import RunSerializer
from benchcatalog.mirrors.watched import KINDS
from benchcatalog.web.api.fields import typed_field
from benchcatalog.web.api.lists import cells_of, columns_among
from drives.spreadsheet.safe_csv import safe_cell
from runs.analysis.findings import Findings
from runs.models import Measurement
from runs.rankings.judging import in_batches

RECORDS_PER_QUERY = 200
RUNS_PER_QUERY = 20


class RunRowSerializer(RunSerializer):
    findings = typed_field(Findings)

    class Meta(RunSerializer.Meta):
        fields = [*RunSerializer.Meta.fields, "findings"]


class MeasurementRowSerializer(MeasurementSerializer):
    """A figure that is republished must take these along."""

    credit = typed_field(str, source="run.credit")
    licence = typed_field(str, source="run.licence")


def write_tables(archive: ZipFile) -> None:
    runs = KINDS["run"].public().select_related("drive", "host").defer("job_files", "skipped")
    run_ids = _keys(runs)
    hosts = HostSerializer(context={"request": SimpleNamespace(user=AnonymousUser())})
    tables: dict[str, tuple[BaseSerializer[Any], Iterable[Any]]] = {
        "drives": (
            DriveSerializer(),
            _each(KINDS["drive"].public().select_related("standing__price")),
        ),
        "prices": (PriceSerializer(), _each(KINDS["price"].public().select_related("drive"))),
        "exchange_rates": (ExchangeRateSerializer(), KINDS["exchange_rate"].public()),
        "hosts": (hosts, KINDS["host"].public().prefetch_related("devices")),
        "runs": (RunRowSerializer(), _each(runs, run_ids)),
        "measurements": (MeasurementRowSerializer(), _measurements(run_ids, with_series=False)),
    }
    for name, (serializer, records) in tables.items():
        _write_records(archive, f"{name}.csv", serializer, records)
    header = ["measurement", "run", "drive", "simulated", *CURVE_COLUMNS]
    _write_rows(archive, "curves.csv", header, _curve_rows(run_ids))


def _keys(records: QuerySet[Any]) -> list[int]:
    return list(records.order_by("pk").values_list("pk", flat=True))


def _each(records: QuerySet[Any], keys: Sequence[int] | None = None) -> Iterator[Any]:
    """A few at a time, so that memory does not grow with the catalog."""
    for batch in in_batches(_keys(records) if keys is None else keys, RECORDS_PER_QUERY):
        yield from records.filter(pk__in=batch).order_by("pk")


def _measurements(run_ids: Sequence[int], *, with_series: bool) -> Iterator[Measurement]:
    own = "series_blob" if with_series else "figures"
    of_run = ("run__origin", "run__credit", "run__licence", "run__drive__slug")
    measurements = Measurement.objects.with_series().select_related("run__drive").only(own, *of_run)
    for batch in in_batches(run_ids, RUNS_PER_QUERY):
        yield from measurements.filter(run__in=batch, run__published=True)


def _curve_rows(run_ids: Sequence[int]) -> Iterator[list[Any]]:
    for each in _measurements(run_ids, with_series=True):
        if series := each.series:
            start = [each.pk, each.run_id, safe_cell(each.run.drive.slug), each.run.simulated]
            yield from (start + row for row in curve_rows(series.reduced(CURVE_POINTS)))


def _write_records(archive: ZipFile, name: str, serializer: Any, records: Iterable[Any]) -> None:
    """By way of a temporary file, because the columns are known only after the last record."""
    names: dict[str, Any] = {}
    with tempfile.TemporaryFile("w+", dir=settings.FILE_UPLOAD_TEMP_DIR) as spool:
        for record in records:
            cells = dict(cells_of(serializer.to_representation(record)))
            names.update(cells)
            spool.write(json.dumps(cells) + "\n")
        spool.seek(0)
        columns = columns_among(names or serializer.fields)
        rows = ([safe_cell(row.get(each)) for each in columns] for row in map(json.loads, spool))
        _write_rows(archive, name, columns, rows)


def _write_rows(archive: ZipFile, name: str, header: list[str], rows: Iterable[list[Any]]) -> None:
    entry = archive.open(name, "w", force_zip64=True)
    with io.TextIOWrapper(entry, "utf-8-sig", newline="") as text:
        writer = csv.writer(text)
        writer.writerow(header)
        writer.writerows(rows)
