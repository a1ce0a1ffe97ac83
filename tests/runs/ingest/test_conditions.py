"""What an uploader states about a run, by each road."""

import io

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError, call_command

from drives.models import Drive
from runs.hosts.orders import queue_runs
from runs.ingest.analysis_jobs import analyse_run
from runs.models import Run
from tests.catalog import make_device, make_drive, make_run, standing
from tests.forms import inputs_of, upload_and_wait
from tests.logs import FIO_OUTPUT, LOG_NAME, cliff_log, fio_files

pytestmark = pytest.mark.django_db
RUNS = "/api/v1/runs/"


def sent(drive, **fields):
    return {"drive": drive.slug, "files": [SimpleUploadedFile(LOG_NAME, cliff_log())]} | fields


def import_runs(drive, *options):
    output = io.StringIO()
    arguments = ["--drive", drive.slug, *options, str(FIO_OUTPUT / "cliff")]
    call_command("import_runs", *arguments, stdout=output, stderr=output)
    return output.getvalue()


def test_the_date_decides_the_published_run_and_can_be_corrected(api):
    drive = make_drive()
    recent = make_run(drive, {LOG_NAME: cliff_log(slow=60)})
    old = api.post(RUNS, sent(drive, measured_at="2019-04-05"), "multipart").json()
    analyse_run(old["id"])
    assert (old["measured_at"], standing(drive).run) == ("2019-04-05T00:00:00Z", recent)
    api.patch(f"{RUNS}{recent.pk}/", {"measured_at": "2018-01-01T10:00:00+02:00"})
    assert standing(drive).run_id == old["id"]


def test_a_stated_date_outlasts_the_reports_through_a_new_analysis(api):
    run = make_run(make_drive(), fio_files("cliff"))
    api.patch(f"{RUNS}{run.pk}/", {"measured_at": "2018-01-01"})
    call_command("reanalyse", stdout=io.StringIO())
    assert Run.objects.get().measured_at.year == 2018


@pytest.mark.parametrize("date", ["2999-01-01", "0026-01-01", "soon"])
def test_an_impossible_date_is_refused(api, date):
    reply = api.patch(f"{RUNS}{make_run(make_drive()).pk}/", {"measured_at": date})
    assert reply.json()["errors"][0]["field"] == "measured_at"


def test_a_queued_run_keeps_its_date_but_takes_other_corrections(api, maintainer):
    (run,) = queue_runs(make_device(), make_drive(), ["random-read"], rest_seconds=0)
    assert api.patch(f"{RUNS}{run.pk}/", {"measured_at": "2018-01-01"}).status_code == 400
    page = f"/manage/runs/{run.pk}/"
    maintainer.post(page, inputs_of(maintainer.get(page)) | {"credit": "Bo"})
    after = Run.objects.get()
    assert (after.credit, after.measured_at, after.date_stated) == ("Bo", run.measured_at, False)


def test_the_pages_state_and_correct_a_date(maintainer):
    form = inputs_of(maintainer.get("/manage/upload/"))
    assert form["measured_at"] == ""
    maintainer.post("/manage/upload/", form | sent(make_drive(), measured_at="2019-04-05"))
    page = f"/manage/runs/{Run.objects.get().pk}/"
    form = inputs_of(maintainer.get(page))
    assert form["measured_at"] == "2019-04-05"
    maintainer.post(page, form | {"measured_at": "2017-01-02"})
    assert str(Run.objects.get().measured_at.date()) == "2017-01-02"
    for edge in ("0001-01-01T00:00+10:00", "9999-12-31T23:59-10:00"):
        assert "Check the year" in maintainer.post(page, form | {"measured_at": edge}).text


def test_the_command_takes_every_condition():
    import_runs(
        make_drive(),
        *("--measured-at", "26 March 2023", "--target", "Device", "--trimmed", "--no-filled-first"),
        *("--rest-seconds", "0", "--behind-raid", "--firmware", "F1", "--queue-depth", "4"),
    )
    run = Run.objects.get()
    assert (str(run.measured_at.date()), run.target, run.firmware) == ("2023-03-26", "device", "F1")
    assert (run.trimmed, run.filled_first, run.link_below_best) == (True, False, None)
    assert (run.rest_seconds, run.behind_raid, run.queue_depth) == (0, True, 4)
    with pytest.raises(CommandError, match=r"--measured-at: .*could be 2023-04-03 or 2023-03-04"):
        import_runs(run.drive, "--measured-at", "03/04/2023")


def test_details_that_come_with_the_same_files_again_are_said_to_be_unsaved(api, maintainer):
    drive = make_drive()
    run = make_run(drive, credit="Bo")
    assert api.post(RUNS, sent(drive, credit="Bo"), "multipart").json()["warnings"] == []
    [warning] = api.post(RUNS, sent(drive, trimmed="false", host="a"), "multipart").json()[
        "warnings"
    ]
    assert "not saved: host, trimmed." in warning
    page = maintainer.post("/manage/upload/", sent(drive, firmware="<F2>"), follow=True).text
    assert f'not saved (Firmware). <a href="/manage/runs/{run.pk}/">Correct' in page
    import_runs(drive)
    assert "not saved: --rest-seconds" in import_runs(drive, "--rest-seconds", "0")


def test_the_same_files_under_a_second_drive_get_a_warning(api, maintainer, client):
    first = make_run(make_drive())
    warning = f"run {first.pk} of Testco One"
    reply = api.post(RUNS, sent(make_drive("Two")), "multipart").json()
    assert warning in reply["warnings"][0]
    pages = [each.get(f"/runs/{reply['id']}/").text for each in (maintainer, client)]
    assert [warning in page for page in pages] == [True, False]
    import_runs(first.drive)
    assert "The same files are run" in import_runs(make_drive("Three"))


def test_files_without_results_leave_no_new_drive(maintainer, stored_files):
    new = {"manufacturer": "Testco", "model": "New", "capacity": "20 GB", "kind": "ssd"}
    files = {"files": SimpleUploadedFile("notes.txt", b"Hello"), "host_name": "desk"}
    assert "No results" in upload_and_wait(maintainer, new | files).text
    assert (Drive.objects.count(), stored_files()) == (0, [])
