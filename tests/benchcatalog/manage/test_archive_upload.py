import os

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from drives.models import Drive
from runs.ingest.analysis_jobs import MAX_ATTEMPTS, analyse_run
from runs.ingest.uploads import read_upload
from runs.models import Run, Upload
from runs.tasks import run_periodic_tasks
from tests.archives import zipped
from tests.catalog import make_drive, standing
from tests.forms import inputs_of, upload_and_wait
from tests.invented_reports import sweep
from tests.logs import LOG_NAME, cliff_log

TREE = {
    f"TESTCO_A100/{LOG_NAME}": cliff_log(slow=50),
    f"<b>unknown/{LOG_NAME}": cliff_log(slow=60),
    "readme.txt": b"Hello",
}


def upload(maintainer, files=TREE, **fields):
    archive = SimpleUploadedFile("all.zip", zipped(files))
    return upload_and_wait(maintainer, {"several": "on", "files": archive} | fields)


@pytest.fixture
def plan(maintainer):
    make_drive("A100")
    return upload(maintainer, credit="Bo", host_name="desk").url


def test_the_plan_is_a_form_and_stores_only_what_is_chosen_once(maintainer, plan):
    page = maintainer.get(plan)
    assert ("all.zip/&lt;b&gt;unknown" in page.text, "readme.txt" in page.text) == (True, True)
    form = inputs_of(page)
    assert (form["f0-drive"], form["f1-drive"], Run.objects.count()) == ("", "testco-a100-20gb", 0)
    for _ in range(2):
        maintainer.post(plan, form | {"f1-measured_at": "2020-01-02"})
    run = Run.objects.get()
    analyse_run(run.pk)
    assert (run.credit, run.host.name, run.measured_at.year) == ("Bo", "desk", 2020)
    assert standing(run.drive).sustained_bytes_per_second == pytest.approx(50e6, rel=0.001)
    assert f"run {run.pk} of Testco A100" in maintainer.get(plan).text


def test_a_drive_that_is_added_from_the_plan_is_chosen_in_it(maintainer, plan):
    add = f"/manage/drives/add/?next={plan}&for=f0&f1-drive="
    drive = {"manufacturer": "Testco", "model": "New", "capacity_bytes": "20 GB", "kind": "ssd"}
    back = maintainer.post(add, inputs_of(maintainer.get(add)) | drive, follow=True)
    maintainer.post(plan, inputs_of(back))
    assert Run.objects.get().drive.model == "New"


def test_a_wrong_field_stores_nothing(maintainer, plan):
    form = inputs_of(maintainer.get(plan)) | {"f0-measured_at": "0026-01-01"}
    assert ("Check the year" in maintainer.post(plan, form).text, Run.objects.count()) == (True, 0)


def test_an_upload_is_gone_once_discarded_or_a_day_old(maintainer, plan, settings):
    later = upload(maintainer).url
    maintainer.post(plan, {"discard": "yes"})
    run_periodic_tasks()
    assert [maintainer.get(each).status_code for each in (plan, later)] == [302, 200]
    os.utime(next((settings.DATA_DIR / "staged").iterdir()), (0, 0))
    run_periodic_tasks()
    assert "over a day old" in maintainer.post(later, follow=True).text


def test_an_archive_without_results_is_refused(maintainer, settings):
    assert "No results" in upload(maintainer, {"a/b.txt": b"Hello"}).text
    assert not list(settings.DATA_DIR.glob("staged/*"))


def test_a_folder_that_was_left_out_stays_so(maintainer, plan):
    form = inputs_of(maintainer.get(plan)) | {"f1-drive": ""}
    maintainer.post(plan, form | {"f0-measured_at": "0026-01-01"})
    assert inputs_of(maintainer.get(plan))["f1-drive"] == ""
    maintainer.post(plan, form)
    assert inputs_of(maintainer.get(plan)).items() >= {"f1-drive": "", "f0-measured_at": ""}.items()


def test_repeats_are_listed_by_folder_and_need_their_dates(maintainer):
    drive, speeds = make_drive("A100"), {"2021-05": 40, "new": 50, "old": 25}
    files = {
        f"A100/{name}/{LOG_NAME}": cliff_log(slow=n, slow_seconds=10_000 // n)
        for name, n in speeds.items()
    }
    plan = upload(maintainer, files).url
    page = maintainer.get(plan)
    form = inputs_of(page)
    assert ("all.zip/A100/old</legend>" in page.text, form["f0-measured_at"]) == (
        True,
        "2021-05-01",
    )
    assert (maintainer.post(plan, form).text.count("the same test"), Run.objects.count()) == (2, 0)
    maintainer.post(plan, form | {"f1-measured_at": "2023-01-01", "f2-measured_at": "2019-01-01"})
    for run in Run.objects.all():
        analyse_run(run.pk)
    assert standing(drive).sustained_bytes_per_second == pytest.approx(50e6, rel=0.001)


def test_what_a_plan_has_stored_is_not_stored_again_on_another_road(maintainer, api):
    drive = make_drive("A100")
    folder = {LOG_NAME: cliff_log(), "notes.txt": b"Warm"} | sweep(depths=[1])
    plan = upload(maintainer, {f"A100/{name}": each for name, each in folder.items()}).url
    maintainer.post(plan, inputs_of(maintainer.get(plan)))
    first, second = drive.runs.order_by("id")

    def form(files=folder):
        return {"drive": drive.slug, "files": SimpleUploadedFile("A100.zip", zipped(files))}

    said = maintainer.post("/manage/upload/", form(), follow=True).text
    assert f"They are run {first.pk} and run {second.pk}." in said
    reply = api.post("/api/v1/runs/", form(), format="multipart")
    assert (reply.status_code, reply.json()["id"]) == (200, first.pk)
    more = form(folder | sweep("randwrite", depths=[3]))
    assert "Send only the others" in api.post("/api/v1/runs/", more, format="multipart").text
    assert drive.runs.count() == 2


def test_a_cleared_date_is_today_and_an_old_slug_still_counts(maintainer):
    drive = make_drive("A100")
    plan = upload(maintainer, measured_at="2019-01-01").url
    form = inputs_of(maintainer.get(plan))
    drive.slug = "renamed"
    drive.save()
    maintainer.post(plan, form | {"f1-measured_at": ""})
    assert (form["f1-measured_at"], drive.runs.get().measured_at.year > 2019) == (
        "2019-01-01",
        True,
    )


NEW = {"manufacturer": "Testco", "model": "New", "capacity": "20 GB", "kind": "ssd"}


def send_for_new_drive(maintainer, content=None):
    files = SimpleUploadedFile(LOG_NAME, content or cliff_log())
    return maintainer.post("/manage/upload/", NEW | {"files": files, "credit": "Bo"}).url


def test_a_new_drive_is_added_by_the_analyser_and_once(maintainer, settings):
    pages = [send_for_new_drive(maintainer) for _ in range(2)]
    assert ("Reading the upload" in maintainer.get(pages[0]).text, Drive.objects.count()) == (
        True,
        0,
    )
    for pk in [each.pk for each in Upload.objects.all()] * 2:
        read_upload(pk)
    assert {maintainer.get(page).url for page in pages} == {Run.objects.get().get_absolute_url()}
    assert not list(settings.DATA_DIR.glob("staged/*"))


def test_an_unreadable_upload_brings_its_form_back(maintainer):
    page = send_for_new_drive(maintainer, b"Hello")
    read_upload(Upload.objects.get().pk)
    back = maintainer.get(page)
    assert ("No results" in back.text, Drive.objects.count()) == (True, 0)
    assert inputs_of(back).items() >= (NEW | {"credit": "Bo"}).items()


def test_upkeep_asks_again_for_an_upload_but_not_for_ever(maintainer, monkeypatch):
    page, enqueued = send_for_new_drive(maintainer), []
    monkeypatch.setattr("runs.queues.enqueue_upload", enqueued.append)
    run_periodic_tasks()
    Upload.objects.update(analysis_attempts=MAX_ATTEMPTS)
    run_periodic_tasks()
    assert enqueued == [Upload.objects.get().pk]
    assert "The analysis died" in maintainer.get(page).text
