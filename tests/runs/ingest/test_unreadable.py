"""An upload in which no results are found is for maintainers alone."""

from importlib import import_module

import pytest
from django.apps import apps

from runs.ingest import analysis_jobs
from runs.ingest.analysis_jobs import analyse_run
from runs.ingest.analysis_requests import request_analysis
from runs.ingest.intake import accept_upload
from runs.models import Run
from tests.catalog import make_drive, make_run, standing
from tests.logs import LOG_NAME, cliff_log, sources_of

pytestmark = pytest.mark.django_db


def upload(files):
    return accept_upload(Run(drive=make_drive()), sources_of(files), "desk")[0]


def test_its_files_are_never_public_and_the_uploader_sees_why(client, api, maintainer):
    run = upload({"taxes.txt": b"Private"})
    pages = [run.get_absolute_url(), f"/api/v1/runs/{run.pk}/", "/api/v1/hosts/desk/"]
    files = [run.files.get().get_absolute_url(), f"/api/v1/runs/{run.pk}/archive/"]
    assert [client.get(path).status_code for path in pages + files] == [200, 200, 200, 404, 404]
    assert not any("taxes" in client.get(path).text for path in pages)
    analyse_run(run.pk)
    maintainer.post(f"/manage/runs/{run.pk}/publish/")
    assert {client.get(path).status_code for path in pages + files} == {404}
    assert client.get("/api/v1/runs/").json()["results"] == []
    assert "taxes.txt" in api.get(pages[1]).json()["error"]
    assert api.get(files[0]).getvalue() == b"Private"
    assert f'href="{pages[0]}"' in maintainer.get("/manage/").text
    maintainer.post(f"/manage/runs/{run.pk}/withdraw/")
    assert f'href="{pages[0]}"' not in maintainer.get("/manage/").text


@pytest.mark.parametrize("withdrawn", [False, True])
def test_it_is_published_once_it_can_be_read_unless_withdrawn(api, monkeypatch, withdrawn):
    run = upload({LOG_NAME: cliff_log()})
    with monkeypatch.context() as patch:
        patch.setattr(analysis_jobs, "analyse_sources", lambda *_: 1 / 0)
        analyse_run(run.pk)
    if withdrawn:
        api.patch(f"/api/v1/runs/{run.pk}/", {"published": False})
    request_analysis(run)
    assert not Run.objects.published().exists()
    analyse_run(run.pk)
    assert standing(run.drive).run == (None if withdrawn else run)


def test_an_upgrade_withdraws_those_that_are_stored():
    unreadable, read_once = upload({"taxes.txt": b"Private"}), make_run(make_drive("Two"))
    Run.objects.update(error="No results.")
    migration = import_module("runs.migrations.0017_unreadable_and_unfilled")
    migration.withdraw_unreadable_uploads(apps, None)
    assert list(Run.objects.published()) == [read_once]
    assert Run.objects.get(publish_when_read=True) == unreadable
