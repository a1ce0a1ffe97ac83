"""A throwaway catalog of any size. The query-count test uses it too.

Its drives are invented, but are not flagged as the demo's: pages would then leave them out.
"""

import io
import random
from collections.abc import Sequence
from copy import copy
from datetime import timedelta
from decimal import Decimal
from functools import partial
from typing import Any, TypeVar

from django.db import models, transaction
from django.utils import timezone

from benchcatalog.demo.drives import DEMO_DRIVES, DemoDrive
from benchcatalog.demo.simulation import simulate
from drives.models import Drive, ExchangeRate, Price, Role
from runs.fio.sources import Source
from runs.ingest.intake import import_run
from runs.models import Device, Host, Measurement, RawFile, Run
from runs.rankings.standings import refresh_standing
from runs.workloads.definitions import SUITES

Record = TypeVar("Record", bound=models.Model)

HOST = "simulated-bench"
SUITES_OF_A_DRIVE = ("suite", "full-suite")
PRICES_PER_DRIVE = 3
# Withdrawn runs are the lists' worst case, as each row must then be checked.
DRIVES_PER_WITHDRAWN_SUITE = 10


@transaction.atomic
def seed(demos: Sequence[DemoDrive]) -> list[Drive]:
    """These drives, each with every workload, imported by the real road."""
    Device.objects.create(host=Host.objects.named(HOST), name="bay1", kind="directory")
    ExchangeRate.objects.create(currency="USD", rate=Decimal("0.9"))
    drives = []
    for demo in demos:
        drive = Drive.objects.create(
            manufacturer="Simulated",
            model=demo.model,
            capacity_bytes=demo.capacity_bytes,
            **demo.details,
        )
        drive.prices.create(amount=Decimal(demo.prices[-1]))
        for workload in reversed(SUITES["full-suite"]):
            files = simulate(demo, workload, seed=0).items()
            sources = [Source(name, len(text), partial(io.BytesIO, text)) for name, text in files]
            import_run(Run(drive=drive, workload=workload), sources, HOST)
        drives.append(drive)
    return drives


@transaction.atomic
def grow(originals: Sequence[Drive], drive_count: int) -> None:
    """Copies of the originals, each with runs and prices of its own, up to this many drives."""
    numbers = range(Drive.objects.count(), drive_count)
    for turn, original in enumerate(originals):
        suites = {name: _records_of(original, SUITES[name]) for name in SUITES_OF_A_DRIVE}
        for number in numbers[turn :: len(originals)]:
            model = f"{original.model} {number}"
            drive = _copy(original, model=model, slug=f"simulated-{number}", role=Role.NONE)
            Drive.objects.bulk_create([drive])
            for name, (runs, measurements, files) in suites.items():
                withdrawn = name == "suite" and number % DRIVES_PER_WITHDRAWN_SUITE == 0
                changes = {"drive": drive, "fingerprint": "", "published": not withdrawn}
                copies = {run.pk: _copy(run, **changes) for run in runs}
                Run.objects.bulk_create(copies.values())
                Measurement.objects.bulk_create(
                    _copy(m, run=copies[m.run_id]) for m in measurements
                )
                RawFile.objects.bulk_create(_copy(file, run=copies[file.run_id]) for file in files)
            Price.objects.bulk_create(_prices(drive, random.Random(number)))
            refresh_standing(drive.pk)


def _records_of(
    drive: Drive, workloads: Sequence[str]
) -> tuple[list[Run], list[Measurement], list[RawFile]]:
    runs = list(drive.runs.filter(workload__in=workloads).order_by("id"))
    measurements = Measurement.objects.with_series().filter(run__in=runs)
    return runs, list(measurements), list(RawFile.objects.filter(run__in=runs))


def _prices(drive: Drive, generator: random.Random) -> list[Price]:
    dates = (timezone.localdate() - timedelta(days=30 * age) for age in range(PRICES_PER_DRIVE))
    return [
        Price(drive=drive, amount=Decimal(generator.randrange(1500, 30_000)) / 100, date=date)
        for date in dates
    ]


def _copy(record: Record, **changes: Any) -> Record:
    duplicate = copy(record)
    for name, value in ({"pk": None} | changes).items():
        setattr(duplicate, name, value)
    return duplicate


def fill(drive_count: int) -> None:
    grow(seed(DEMO_DRIVES[:7]), drive_count)
