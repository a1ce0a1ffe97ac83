"""Putting the demo into the catalog by the same road as real files, and taking it out again."""

import io
import json
from dataclasses import replace
from datetime import timedelta
from decimal import Decimal
from functools import partial

from django.db import transaction
from django.utils import timezone

from benchcatalog.demo.article import remove_article, write_article
from benchcatalog.demo.drives import DEMO_DRIVES, FAKE_DRIVE, DemoDrive
from benchcatalog.demo.simulation import NOTICE, SETTINGS, simulate
from benchcatalog.demo.temperatures import heat_readings
from drives.actors import NOBODY, acting_as
from drives.models import Drive
from drives.units import GB
from runs.fio import temperature_log
from runs.fio.sources import Source
from runs.ingest.corrections import delete_runs, save_correction
from runs.ingest.intake import import_run
from runs.models import Host, Origin, Run
from runs.rankings.filters import drives_with_standings
from runs.workloads.definitions import WORKLOADS
from runs.workloads.steps import Workload

DAYS_BETWEEN_PRICES = 60
RAID_SLOWDOWN = 0.78
FORMER_SAMPLES_DAYS_AGO = (540, 330)
# The workloads of several parts write a whole drive each, so only some drives get them.
FULL_SUITE_MODELS = {"Spark", "Lite", "Steady", "Comet", "Regent"}
# Each of these is dozens of files, which are slow to load.
LONG_WORKLOADS = {"steady-state", "block-sizes"}
LONG_WORKLOAD_MODELS = {"Spark", "Steady", "Comet", "Regent"}
FAKE_DRIVE_WORKLOADS = {"sustained-write", "sequential-read", "verify"}


# Invented drives, runs and prices would bury what people did.
@acting_as(NOBODY)
@transaction.atomic
def load_demo() -> None:
    plain = _host("simulated-bench", "Simulated AHCI and NVMe ports")
    behind_raid = _host("simulated-raid", "Simulated RAID controller")
    for seed, demo in enumerate((FAKE_DRIVE, *DEMO_DRIVES)):
        drive = _drive(demo)
        _add_former_samples(demo, drive, plain)
        if demo.model == "Steady":
            slowed = simulate(demo, "sustained-write", seed, RAID_SLOWDOWN)
            _run(demo, drive, behind_raid, WORKLOADS["sustained-write"], slowed)
        # The sustained write goes last, so that it leads the list of newest runs.
        for workload in reversed(WORKLOADS.values()):
            if _is_run_on(workload, demo):
                _run(demo, drive, plain, workload, simulate(demo, workload.name, seed))
        if demo.former_parts:
            _pin_newest(drive)
    write_article()


@acting_as(NOBODY)
@transaction.atomic
def remove_demo() -> int:
    remove_article()
    drives = Drive.objects.filter(simulated=True)
    count = drives.count()
    delete_runs(Run.objects.filter(origin=Origin.SIMULATED))
    drives.delete()
    Host.objects.filter(simulated=True, runs=None).delete()
    return count


def _add_former_samples(demo: DemoDrive, drive: Drive, host: Host) -> None:
    if not (parts := demo.former_parts):
        return
    former = replace(demo, firmware=parts.firmware, stretches=parts.stretches, cache=parts.cache)
    for days_ago in FORMER_SAMPLES_DAYS_AGO:
        files = simulate(former, "sustained-write", seed=days_ago)
        _run(former, drive, host, WORKLOADS["sustained-write"], files, days_ago)


def _pin_newest(drive: Drive) -> None:
    run = Run.objects.get(pk=drives_with_standings().get(pk=drive.pk).standing.run_id or 0)
    run.pin_reason = "The parts that shops sell now. The older samples' are no longer made."
    save_correction(run, ["pin_reason"])


def _is_run_on(workload: Workload, demo: DemoDrive) -> bool:
    if demo is FAKE_DRIVE:
        return workload.name in FAKE_DRIVE_WORKLOADS
    if demo.throttles_at_celsius:
        return workload.name == "sustained-write"
    if workload.name in LONG_WORKLOADS:
        return demo.model in LONG_WORKLOAD_MODELS
    return demo.model in FULL_SUITE_MODELS or not workload.known_by_job_names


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


def _run(
    demo: DemoDrive,
    drive: Drive,
    host: Host,
    workload: Workload,
    files: dict[str, bytes],
    days_ago: int = 0,
) -> None:
    run = Run(
        drive=drive,
        host=host,
        origin=Origin.SIMULATED,
        workload=workload.name,
        # The runs of one day are of one unit, so a failed verify counts against them all.
        device_identity=f"simulated-{drive.slug}-{days_ago}",
        firmware=demo.firmware,
        measured_at=timezone.now() - timedelta(days=days_ago),
        date_stated=bool(days_ago),
        target="device",
        trimmed=True if workload.discards and drive.kind == "ssd" else None,
        filled_first=not workload.fills,
        rest_seconds=SETTINGS.rest_seconds,
        controller=host.controller,
        behind_raid="RAID" in host.controller,
    )
    if workload.name == "sustained-write":
        _add_temperatures(demo, run, files)
    import_run(run, [Source(n, len(text), partial(io.BytesIO, text)) for n, text in files.items()])


def _add_temperatures(demo: DemoDrive, run: Run, files: dict[str, bytes]) -> None:
    report = json.loads(files[f"{run.workload}.json"].decode().removeprefix(NOTICE))
    readings = heat_readings(demo, report["jobs"][0]["write"]["runtime"] / 1000)
    rows = temperature_log.rows_text(run.workload, readings)
    files[temperature_log.FILE_NAME] = (NOTICE + temperature_log.HEADER + rows).encode()
    run.temperatures = [(seconds, heat.celsius) for seconds, heat in readings]
