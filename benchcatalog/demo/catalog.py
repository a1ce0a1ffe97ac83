"""Putting the demo into the catalog by the same road as real files, and taking it out again."""

import io
from datetime import timedelta
from decimal import Decimal
from functools import partial

from django.db import transaction
from django.utils import timezone

from benchcatalog.demo.drives import DEMO_DRIVES, DemoDrive
from benchcatalog.demo.simulation import simulate
from drives.models import Drive
from drives.units import GB
from runs.fio.sources import Source
from runs.ingest.intake import import_run
from runs.models import Host, Origin, Run
from runs.workloads.definitions import SUITES, WORKLOADS
from runs.workloads.steps import DEFAULT_REST_SECONDS

DAYS_BETWEEN_PRICES = 60
RAID_SLOWDOWN = 0.78


@transaction.atomic
def load_demo() -> None:
    plain = _host("simulated-bench", "Simulated AHCI and NVMe ports")
    behind_raid = _host("simulated-raid", "Simulated RAID controller")
    for seed, demo in enumerate(DEMO_DRIVES):
        drive = _drive(demo)
        if demo.model == "Steady":
            _run(
                drive,
                behind_raid,
                "sustained-write",
                simulate(demo, "sustained-write", seed, RAID_SLOWDOWN),
            )
        # The sustained write goes last, so that it leads the list of newest runs.
        for workload in reversed(SUITES["suite"]):
            _run(drive, plain, workload, simulate(demo, workload, seed))


@transaction.atomic
def remove_demo() -> int:
    drives = Drive.objects.filter(simulated=True)
    count = drives.count()
    Run.objects.filter(origin=Origin.SIMULATED).delete()
    drives.delete()
    Host.objects.filter(simulated=True, runs=None).delete()
    return count


def _host(name: str, controller: str) -> Host:
    facts = {"cpu": "Simulated CPU", "memory_bytes": 16 * GB, "controller": controller}
    return Host.objects.get_or_create(name=name, simulated=True, defaults=facts)[0]


def _drive(demo: DemoDrive) -> Drive:
    drive = Drive.objects.create(
        manufacturer=demo.manufacturer,
        model=demo.model,
        capacity_bytes=demo.capacity_bytes,
        simulated=True,
        **demo.details,
    )
    for age, amount in enumerate(reversed(demo.prices)):
        date = timezone.localdate() - timedelta(days=age * DAYS_BETWEEN_PRICES)
        drive.prices.create(amount=Decimal(amount), date=date, source="Simulated")
    return drive


def _run(drive: Drive, host: Host, workload: str, files: dict[str, bytes]) -> None:
    fills = WORKLOADS[workload].fills
    run = Run(
        drive=drive,
        host=host,
        origin=Origin.SIMULATED,
        workload=workload,
        trimmed=True if fills and drive.kind == "ssd" else None,
        filled_first=None if fills else True,
        rest_seconds=DEFAULT_REST_SECONDS,
        controller=host.controller,
        behind_raid="RAID" in host.controller,
    )
    import_run(run, [Source(n, len(text), partial(io.BytesIO, text)) for n, text in files.items()])
