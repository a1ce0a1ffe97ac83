"""A small simulated catalog with one of everything, and the way to keep a backup of it.

`python -m tests.production.sample FILE` backs it up with the real command. Add one to backups/
with each release that has new migrations, and never replace a released one.
"""

import os
import subprocess
import sys
import tempfile
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from pathlib import Path

from tests.logs import LOG_NAME, cliff_log, sources_of
from tests.photos import camera_photo, upload
from tests.programs import BENCHCATALOG

KEPT_BACKUPS = sorted(Path(__file__).with_name("backups").glob("*.zip"))
PASSWORD = "only for this sample"
MAINTAINER_TOKEN = "sample" * 10
HOST_TOKEN = "host_sample"
MOMENT = datetime(2026, 1, 2, 3, 4, 5, 678901, UTC)
FILES = {LOG_NAME: cliff_log(), "notes/Über.txt": b"Simulated.\n"}


def fill_catalog():
    from django.contrib.auth.hashers import make_password
    from django.contrib.auth.models import Permission, User
    from knox.crypto import hash_token
    from knox.models import AuthToken

    from drives.models import ExchangeRate
    from runs.ingest.intake import import_run
    from runs.models import Device, Host, Run
    from runs.models.hosts import token_digest
    from tests.catalog import make_drive

    user = User.objects.create(username="sample", is_staff=True, password=make_password(PASSWORD))
    editors = user.groups.create(name="editors")
    editors.permissions.add(Permission.objects.get(codename="change_drive"))
    key = MAINTAINER_TOKEN[:15]
    AuthToken(user=user, digest=hash_token(MAINTAINER_TOKEN), token_key=key).save()
    AuthToken.objects.update(created=MOMENT)
    host = Host.objects.create(name="sample", simulated=True, token_digest=token_digest(HOST_TOKEN))
    Device.objects.create(host=host, name="bay1", kind="disk", identity="SIMULATED-1")
    ExchangeRate.objects.create(currency="USD", rate=Decimal("0.87654321"), date=MOMENT.date())
    for model, published in (("Shown", True), ("Withdrawn", False)):
        drive = make_drive(model, simulated=True)
        drive.prices.create(amount=Decimal("19.99"), currency="USD", date=MOMENT.date())
        run = Run(drive=drive, host=host, origin="simulated", published=published)
        run.created_at = run.measured_at = MOMENT
        import_run(run, sources_of(FILES))
    _add_maintainers_work(user, Run.objects.get(published=True))


def _add_maintainers_work(user, run):
    """The backup of 0.1.0 has none of these."""
    from django.test import Client

    from benchcatalog.accounts.models import Invitation
    from benchcatalog.history.models import Edit
    from benchcatalog.web.identity import SiteIdentity

    run.drive.former_slugs.create(slug="earlier")
    Edit.objects.create(at=MOMENT, who="sample", what="added a run", drive=run.drive, run=run)
    Invitation.objects.issue("sample", timedelta(days=1), guest="A guest", invited_by="sample")
    SiteIdentity.objects.create(name="Sample site")
    browser = Client(headers={"Host": "localhost"})
    browser.force_login(user, "django.contrib.auth.backends.ModelBackend")
    article = {"headline": "A cliff", "text": "[chart: write-cliff]", "drives": run.drive.slug}
    article["photos"] = [upload(camera_photo())]
    assert browser.post("/manage/articles/new/", article | {"action": "publish"}).status_code == 302
    browser.logout()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as data_dir:
        env = {"PATH": os.environ["PATH"], "BENCHCATALOG_DATA_DIR": data_dir}
        script = "from tests.production.sample import fill_catalog; fill_catalog()"
        for arguments in (["prepare"], ["shell", "-v0", "-c", script], ["backup", sys.argv[1]]):
            subprocess.run([BENCHCATALOG, *arguments], env=env | {"PYTHONPATH": "."}, check=True)
