import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from drives.models import Drive
from runs.models import Run
from tests.catalog import make_device, make_drive, make_run
from tests.forms import upload_and_wait
from tests.logs import LOG_NAME, cliff_log

pytestmark = pytest.mark.django_db
NEW_DRIVE = {"manufacturer": "Testco", "model": "New", "capacity": "20 GB", "kind": "ssd"}


@pytest.fixture
def browser(client, admin_user):
    client.force_login(admin_user, "django.contrib.auth.backends.ModelBackend")
    return client


def logs(count=1):
    return [SimpleUploadedFile(LOG_NAME, cliff_log(slow=50 + n)) for n in range(count)]


def test_an_upload_can_make_its_drive_and_host(browser):
    reply = upload_and_wait(browser, NEW_DRIVE | {"host_name": "desk", "files": logs()})
    run = Run.objects.get()
    assert (reply.url, run.drive.capacity_bytes, run.host.name) == (
        f"/runs/{run.pk}/",
        20e9,
        "desk",
    )


def test_a_refused_upload_makes_no_drive(browser):
    assert (
        "Two files are named"
        in browser.post("/manage/upload/", NEW_DRIVE | {"files": logs(2)}).text
    )
    assert "needs a unit" in browser.post("/manage/upload/", NEW_DRIVE | {"capacity": "20"}).text
    assert not Drive.objects.exists()


@pytest.mark.parametrize(("folder", "stored"), [("b", 2), ("..", 0)])
def test_a_folders_paths_are_kept_unless_they_leave_it(browser, folder, stored):
    paths = json.dumps([f"a/{LOG_NAME}", f"{folder}/{LOG_NAME}"])
    upload_and_wait(browser, NEW_DRIVE | {"files": logs(2), "paths": paths})
    assert Run.objects.filter(files__name__endswith=f"/{LOG_NAME}").count() == stored


def test_a_spreadsheet_is_saved_only_after_its_preview(browser):
    sheet = SimpleUploadedFile(
        "d.csv", "Brand;Model;Capacity;Kind;Price\nTestco;X;1TB;SSD;€ 15,99".encode()
    )
    preview = browser.post("/manage/spreadsheet/", {"file": sheet})
    assert ("€15.99" in preview.text, Drive.objects.count()) == (True, 0)
    browser.post("/manage/spreadsheet/", {"previewed": preview.context["digest"]})
    assert Drive.objects.get().standing.site_price == 15.99
    assert "out of date" in browser.post("/manage/spreadsheet/", {"previewed": "x"}).text


def test_queuing_an_erase_shows_the_device_and_needs_its_confirmation(browser):
    make_device(model="ACME 9")
    query = f"device=bay1&drive={make_drive().slug}&workload=suite&rest_seconds=0"
    order = f"/manage/hosts/bench/queue/?{query}"
    page = browser.get(order).text
    assert all(fact in page for fact in ("ACME 9", "SERIAL-bay1", "20 GB", "does not look like"))
    browser.post(order)
    assert not Run.objects.exists()
    browser.post(order, {"confirm_erase": "SERIAL-bay1"})
    assert Run.objects.count() == 5


def test_a_run_is_corrected_on_its_page(browser):
    run, other = make_run(make_drive()), make_drive("Two")
    browser.post(f"/manage/runs/{run.pk}/", {"drive": other.slug, "trimmed": "false"})
    run.refresh_from_db()
    assert (run.drive, run.trimmed, run.state) == (other, False, "done")


def test_the_overview_lists_stuck_and_failed_runs(browser):
    stuck, failed = make_run(make_drive()), make_run(make_drive("Two"))
    Run.objects.filter(pk=stuck.pk).update(state="analysing", analysis_attempts=2)
    Run.objects.filter(pk=failed.pk).update(state="failed")
    sections = {title: list(runs) for title, _, runs in browser.get("/manage/").context["sections"]}
    assert sections == {"Lost": [], "Stuck": [stuck], "Under way": [], "Failed": [failed]}


def test_the_admin_shows_edits_and_deletes(
    browser, stored_files, django_capture_on_commit_callbacks
):
    run = make_run(make_drive(price="5"), host="bench")
    for record in (run, run.drive, run.host, run.drive.prices.get()):
        name = f"admin:{record._meta.app_label}_{record._meta.model_name}"
        assert browser.get(reverse(f"{name}_changelist"), {"q": "test"}).status_code == 200
        assert browser.get(reverse(f"{name}_change", args=[record.pk])).status_code == 200
    with django_capture_on_commit_callbacks(execute=True):
        browser.post(reverse("admin:runs_run_delete", args=[run.pk]), {"post": "yes"})
    assert (Run.objects.count(), stored_files()) == (0, [])
