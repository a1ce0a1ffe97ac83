"""The local catalog's part: the drive and price before a run, and storing it afterwards."""

from datetime import date
from decimal import Decimal
from typing import Any

from django.conf import settings
from django.core.exceptions import ValidationError
from django.utils import timezone

from benchcatalog.api.run_serializers import RunDetailSerializer
from benchcatalog.operations.measure.naming import stored_as
from drives.forms import PriceForm
from drives.models import Drive, Price, Role
from drives.prices import record_price
from runs.analysis.rules.validity import Status
from runs.fio.sources import Source
from runs.ingest.intake import import_run
from runs.models import Origin, Run
from runs.rankings.filters import drives_with_standings, in_order, ranked_drives
from runs.rankings.judging import evidence_of
from runs.rankings.samples import difference_from_others
from runs.worker.config import MAX_IDENTITY_LENGTH
from runs.worker.errors import Refusal
from runs.worker.measure.report import Summary, read_archive
from runs.worker.measure.waiting import Order

DESCRIBING = ("slug", "manufacturer", "model", "capacity_bytes", "kind", "interface", "rpm")


def described(drive: Drive) -> dict[str, Any]:
    """Enough to find it again, or to make it. A new one has no slug yet."""
    return {name: getattr(drive, name) for name in DESCRIBING}


def parse_price(text: str) -> dict[str, str]:
    form = PriceForm({"amount": text, "date": timezone.localdate()})
    if not form.is_valid():
        raise Refusal(f"--price: {' '.join(map(str, next(iter(form.errors.values()))))}")
    return {name: str(form.cleaned_data[name]) for name in ("amount", "currency", "date")}


def store(order: Order, archive: Source) -> Summary:
    """Doing it again changes nothing."""
    identity = order.identity[:MAX_IDENTITY_LENGTH]
    sent = Run(drive=_drive(order.drive), origin=Origin.WORKER, device_identity=identity)
    try:
        run, _ = import_run(sent, [archive])
    except ValidationError as error:
        raise Refusal(" ".join(error.messages)) from error
    if price := order.price:
        amount, day = Decimal(price["amount"]), date.fromisoformat(price["date"])
        record_price(Price(drive=run.drive, amount=amount, currency=price["currency"], date=day))
    return _summary(run, archive)


def _drive(fields: dict[str, Any]) -> Drive:
    """It may have been added, renamed or deleted while the disk was being measured."""
    drive = Drive(**fields)
    return Drive.objects.by_slugs([drive.slug]).get(drive.slug) or stored_as(drive) or drive


def _summary(run: Run, archive: Source) -> Summary:
    drive = drives_with_standings().get(pk=run.drive_id)
    baseline = ranked_drives().filter(role=Role.HDD_BASELINE, simulated=False).first()
    rival = baseline.standing if baseline and baseline != drive else None
    lines = [
        difference_from_others(run),
        _place(drive, run),
        f"Stored as run {run.pk} of {drive}, in {settings.DATA_DIR}.",
        f"With the site running, see {drive.get_absolute_url()}.",
    ]
    return Summary(
        evidence_of(run, list(run.measurements.all())),
        read_archive(archive)[1],
        rival.sustained_bytes_per_second if rival else None,
        drive.standing.uses,
        list(filter(None, lines)),
        dict(RunDetailSerializer(run, context={"request": None}).data),
    )


def _place(drive: Drive, run: Run) -> str:
    """Among the real drives. The demo's are no rivals."""
    if drive.standing.status != Status.RANKED:
        return ""
    ranked = ranked_drives().filter(simulated=False)
    places = []
    for ordering, words in (
        ("-sustained_bytes_per_second", "sustained speed"),
        ("price_per_sustained_mb_s", "price per sustained MB/s"),
    ):
        known = ranked.filter(**{f"standing__{ordering.lstrip('-')}__isnull": False})
        if drive.pk in (ids := list(in_order(known, ordering).values_list("pk", flat=True))):
            places.append(f"{ids.index(drive.pk) + 1} of {len(ids)} by {words}")
    source = "" if drive.standing.run_id == run.pk else f", on its run {drive.standing.run_id}"
    if source and drive.standing.pin_reason:
        source += ", which is pinned"
    return f"The drive ranks {', and '.join(places)}{source}."
