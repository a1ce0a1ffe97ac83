"""Nothing private in an accepted visitor's files gets out by any road."""

import io
import zipfile
from importlib import import_module
from pathlib import Path

import pytest
from django.apps import apps
from django.core.files.storage import default_storage

from benchcatalog.operations.backup.writing import write_backup
from runs.ingest.analysis_jobs import analyse_run
from runs.ingest.analysis_requests import request_analysis, request_outdated_analyses
from runs.ingest.intake import import_run
from runs.models import RawFile, Run
from runs.rankings.standings import refresh_standings
from tests.archives import tarred
from tests.benchcatalog.visitors.steps import offer, page_of
from tests.benchcatalog.visitors.test_offers import decide, form_in_queue
from tests.catalog import make_drive
from tests.logs import cliff_log, sources_of
from tests.private_files import HOST, USER, files_in, leaks, planted

FIO_OUTPUT = Path(__file__).parents[2] / "fio_output"
FILES = planted(
    {
        **{f"a/{name}": text for name, text in files_in(FIO_OUTPUT / "client-server").items()},
        **{f"b/{name}": text for name, text in files_in(FIO_OUTPUT / "two-disks").items()},
        "c/run_bw.1.log": cliff_log() + b"12",
    }
)
SENT = {f"{USER}-{HOST}.tar.gz": tarred(FILES)}


@pytest.fixture(autouse=True)
def _own_download(settings, tmp_path):
    settings.DATA_DIR = tmp_path


def all_that_is_public(client, run):
    api = ("runs/", f"runs/{run.pk}/", f"runs/{run.pk}/archive/", "measurements/", "changes/")
    pages = (run.get_absolute_url(), run.drive.get_absolute_url(), "/api/v1/catalog.zip")
    texts = []
    for address in (*(f"/api/v1/{each}" for each in api), *pages):
        reply = client.get(address)
        assert reply.status_code == 200 or "archive" in address
        if (body := reply.getvalue()).startswith(b"PK"):
            with zipfile.ZipFile(io.BytesIO(body)) as archive:
                body = b"".join(name.encode() + archive.read(name) for name in archive.namelist())
        texts.append(body)
    for each in RawFile.objects.all():
        reply = client.get(each.get_absolute_url())
        texts += [reply.getvalue(), reply.serialize_headers()]
    return b"\n".join(texts)


def accepted(maintainer):
    offer(page_of(SENT))
    decide(maintainer)
    return Run.objects.get()


def test_nothing_gets_out_before_or_after_the_analysis(client, maintainer):
    offer(page_of(SENT))
    address, fields = form_in_queue(maintainer)
    maintainer.post(address, fields | {"decision": "accept"})
    run = Run.objects.get()
    assert not leaks(all_that_is_public(client, run))
    analyse_run(run.pk)
    assert run.files.public().exists()
    assert not leaks(all_that_is_public(client, run))


@pytest.mark.django_db(transaction=True)
def test_maintainers_and_backups_have_the_originals(maintainer, tmp_path):
    run = accepted(maintainer)
    original = run.files.get(name__endswith=f"c/{USER}_bw.1.log")
    assert original.name in maintainer.get(run.get_absolute_url()).text
    reply = maintainer.get(original.get_absolute_url())
    assert (content := reply.getvalue()) in FILES.values()
    assert "no-store" in reply["Cache-Control"]
    write_backup(tmp_path / "backup.zip")
    with zipfile.ZipFile(tmp_path / "backup.zip") as backup:
        assert backup.read(f"raw/{original.file}") == content


def test_a_new_analysis_keeps_the_copy_and_mends_a_damaged_one(maintainer):
    run = accepted(maintainer)
    before = list(run.files.public())
    request_analysis(run)
    analyse_run(run.pk)
    assert list(run.files.public()) == before
    default_storage.delete(str(before[0].file))
    request_analysis(run)
    analyse_run(run.pk)
    assert [default_storage.exists(str(f.file)) for f in run.files.public()] == [True] * len(before)


def test_an_error_names_no_original(client, maintainer):
    run = accepted(maintainer)
    default_storage.delete(str(run.files.filter(private=True).first().file))
    request_analysis(run)
    analyse_run(run.pk)
    assert "cannot be read" in Run.objects.get().error
    assert not leaks(all_that_is_public(client, run))


def test_a_run_accepted_earlier_is_hidden_at_once_and_then_cleaned(client):
    run, _ = import_run(Run(drive=make_drive()), sources_of(FILES))
    picked = run.measurements.last()
    Run.objects.update(origin="owner", picked_measurement=str(picked))
    assert leaks(all_that_is_public(client, run))

    import_module("runs.migrations.0013_private_originals").hide_originals(apps, None)
    refresh_standings([run.drive_id], rejudge=True)
    assert not leaks(all_that_is_public(client, run))
    assert Run.objects.get().picked_measurement == str(run.measurements.get(pk=picked.pk))

    request_outdated_analyses()
    analyse_run(run.pk)
    assert run.files.public().exists()
    assert not leaks(all_that_is_public(client, run))
    assert Run.objects.get().picked_measurement == str(run.measurements.get(pk=picked.pk))
