"""What is the upload's fault, and what is not."""

import json
from pathlib import Path

import pytest
from django.core.files.storage import default_storage

from runs.ingest.analysis_jobs import MAX_ATTEMPTS, analyse_run
from runs.ingest.intake import accept_upload
from runs.models import Run
from runs.tasks import run_periodic_tasks
from tests.catalog import make_drive, make_run
from tests.logs import LOG_NAME, cliff_log, fio_files, sources_of

pytestmark = pytest.mark.django_db


def test_a_long_outage_of_storage_does_not_fail_a_good_upload():
    run, _ = accept_upload(Run(drive=make_drive()), sources_of({LOG_NAME: cliff_log()}))
    storage = Path(default_storage.location)
    away = storage.rename(storage.with_name("away"))
    storage.touch()
    for _ in range(MAX_ATTEMPTS + 1):
        with pytest.raises(OSError, match="Not a directory"):
            analyse_run(run.pk)
        Run.objects.update(analysis_lease_until=None)
        run_periodic_tasks()
    storage.unlink()
    away.rename(storage)
    analyse_run(run.pk)
    assert Run.objects.get().state == "done"


@pytest.mark.parametrize(("given", "stored"), [("a\0b", "ab"), ("a\ud800b", "a?b")], ids=ascii)
def test_text_that_postgresql_refuses_is_stored_without_it(given, stored):
    report = json.loads(fio_files("cliff")["result.json"])
    report["jobs"][0]["job options"] = {"ioengine": given}
    run = make_run(make_drive(), {"result.json": json.dumps(report).encode()})
    assert f'"engine": "{stored}"' in json.dumps(run.measurements.get().figures)
