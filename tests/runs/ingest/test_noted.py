"""The host and conditions in an archive of `measure`, on each road that a maintainer has."""

import io
import json
import zipfile

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command

from runs.fio.records import InputError
from runs.fio.run_note import FILE_NAME
from runs.ingest.analysis_jobs import analyse_run
from runs.ingest.analysis_requests import request_analysis
from runs.ingest.corrections import save_correction
from runs.models import Host, Run
from tests.catalog import GB, make_drive, make_run
from tests.forms import upload_and_wait
from tests.logs import LOG_NAME, cliff_log
from tests.measured import FACTS, measured

pytestmark = pytest.mark.django_db
NEW_DRIVE = {"manufacturer": "Newco", "model": "Two", "capacity": "20 GB", "kind": "ssd"}


@pytest.mark.parametrize("road", ["import_runs", "import_archive", "api", "page", "new drive"])
def test_each_road_takes_the_host_and_conditions(road, api, maintainer, tmp_path):
    drive = make_drive()
    [(name, content)] = measured(temperatures=[(1, 75)]).items()
    (folder := tmp_path / drive.slug).mkdir()
    (folder / name).write_bytes(content)
    files = {"files": [SimpleUploadedFile(name, content)]}
    if road == "import_runs":
        call_command(road, "--drive", drive.slug, folder / name, stdout=io.StringIO())
    elif road == "import_archive":
        call_command(road, tmp_path, stdout=io.StringIO())
    elif road == "api":
        api.post("/api/v1/runs/", {"drive": drive.slug} | files, "multipart")
    else:
        upload_and_wait(
            maintainer, files | ({"drive": drive.slug} if road == "page" else NEW_DRIVE)
        )
    analyse_run(Run.objects.get().pk)
    run = Run.objects.get()
    assert (run.host.name, run.host.cpu, run.trimmed) == ("desk", FACTS["cpu"], True)
    assert (run.ranked, run.rest_seconds, run.skipped) == (True, 300, [])
    assert "hot" in {each["code"] for each in run.caveats}


def test_a_maintainers_word_comes_first_and_outlasts_a_new_analysis():
    run = make_run(make_drive(), measured(), host="bench", trimmed=False)
    assert (run.host.name, run.trimmed, run.rest_seconds) == ("bench", False, 300)
    run.rest_seconds = None
    save_correction(run, ["rest_seconds"])
    request_analysis(run, enqueue=False)
    analyse_run(run.pk)
    assert Run.objects.get().rest_seconds is None


def test_a_run_that_did_not_finish_or_is_of_another_size_is_not_ranked():
    failed = make_run(make_drive(), measured(outcome="failed", error="It was disconnected."))
    assert (failed.state, failed.error, failed.ranked) == ("failed", "It was disconnected.", False)
    misfiled = make_run(make_drive("Two", capacity_bytes=40 * GB), measured())
    assert (misfiled.status, misfiled.reasons[0]["code"]) == ("unranked", "wrong_drive")


def test_another_machine_of_the_same_name_is_another_host():
    make_run(make_drive(), measured())
    make_run(make_drive("Two"), measured(facts=FACTS | {"cpu": "Other"}))
    make_run(make_drive("Three"), measured(facts=FACTS | {"kernel": "Linux 7"}))
    assert list(Host.objects.values_list("name", "cpu", "kernel")) == [
        ("desk", FACTS["cpu"], "Linux 7"),
        ("desk-2", "Other", "Linux 6"),
    ]


def test_two_archives_are_not_one_run():
    files = {"a.zip": measured()["result.zip"], "b.zip": measured(trimmed=False)["result.zip"]}
    with pytest.raises(InputError, match="one at a time"):
        make_run(make_drive(), files)


@pytest.mark.parametrize(
    "change",
    [
        {"host": "../x"},
        {"outcome": "running"},
        {"error": "\0"},
        {"facts": None},
        {"size_bytes": float("inf")},
        {"conditions": {"rest_seconds": -1}},
        {"conditions": {"temperatures": [[1, float("nan")]]}},
    ],
)
def test_a_damaged_note_is_named_and_nothing_is_stored(change, stored_files):
    note = json.loads(zipfile.ZipFile(io.BytesIO(measured()["result.zip"])).read(FILE_NAME))
    files = {LOG_NAME: cliff_log(), FILE_NAME: json.dumps(note | change).encode()}
    with pytest.raises(InputError, match=f"{FILE_NAME} .* check its {next(iter(change))}"):
        make_run(make_drive(), files)
    assert (Run.objects.count(), Host.objects.count(), stored_files()) == (0, 0, [])
