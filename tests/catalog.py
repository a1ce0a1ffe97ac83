"""Short ways to put drives and runs into the test database, by the real road."""

from decimal import Decimal

from drives.models import Drive
from runs.ingest.intake import import_run, survey
from runs.models import Device, Host, Run
from tests.logs import LOG_NAME, cliff_log, sources_of

GB = 10**9


def make_drive(model="One", price=None, **fields):
    usual = {"manufacturer": "Testco", "capacity_bytes": 20 * GB, "kind": "ssd"}
    drive = Drive.objects.create(model=model, **usual | fields)
    if price:
        drive.prices.create(amount=Decimal(price))
    return drive


def make_run(drive, files=None, host="", **fields):
    """By default 10 GB at 500 MB/s, then 10 GB at 50 MB/s: all of a default drive."""
    files = files or {LOG_NAME: cliff_log()}
    elsewhere = Run.objects.exclude(drive=drive.pk)
    if elsewhere.filter(fingerprint=survey(sources_of(files)).fingerprint).exists():
        # The very same files under two drives would count for neither.
        files = files | {"about.txt": f"Of {drive.slug}".encode()}
    return import_run(Run(drive=drive, **fields), sources_of(files), host)[0]


def make_device(name="bay1", host="bench", **fields):
    usual = {"kind": "disk", "identity": f"SERIAL-{name}", "serial": f"SERIAL-{name}"}
    usual |= {"size_bytes": 20 * GB, "erase_allowed": True}
    return Device.objects.create(host=Host.objects.named(host), name=name, **usual | fields)


def standing(drive):
    return Drive.objects.get(pk=drive.pk).standing
