from dataclasses import replace

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from runs.ingest.analysis_jobs import analyse_run
from runs.models import Run
from tests.archives import zipped
from tests.catalog import make_drive, make_run
from tests.logs import analyse, fio_files

pytestmark = pytest.mark.django_db
FILES = fio_files("device-cliff")


@pytest.fixture
def upload(api):
    slug = make_drive().slug

    def post(files, **fields):
        pairs = files.items() if isinstance(files, dict) else files
        parts = [SimpleUploadedFile(name, content) for name, content in pairs]
        return api.post("/api/v1/runs/", {"drive": slug, "files": parts} | fields, "multipart")

    return post


def test_an_upload_gives_the_figures_that_analyze_gives(api, upload):
    reply = upload(FILES, host="desk", trimmed="false", credit="A. Reader")
    assert (reply.status_code, reply.json()["state"]) == (202, "analysing")
    analyse_run(reply.json()["id"])
    run = api.get(f"/api/v1/runs/{reply.json()['id']}/").json()
    assert analyse(FILES)[0].items() <= run["measurements"][0].items()
    assert (run["state"], run["host"], run["trimmed"], run["behind_raid"]) == (
        "done",
        "desk",
        False,
        None,
    )
    assert (run["validity"]["ranked"], run["validity"]["status"]) == (False, "provisional")


def test_the_same_files_again_give_the_same_run(upload):
    first, again = upload(FILES), upload({"run.zip": zipped(FILES)})
    assert (again.status_code, again.json()["id"]) == (200, first.json()["id"])


def test_a_raw_file_comes_back_unchanged_and_only_as_a_download(api, upload):
    page = b"<script>alert(1)</script>" * 100
    reply = api.get(
        upload({"x.html": page}).json()["files"][0]["url"],
        headers={"Accept-Encoding": "gzip", "Accept": "text/html"},
    )
    assert (reply.getvalue(), reply["Content-Type"]) == (page, "application/octet-stream")
    assert reply["Content-Disposition"] == 'attachment; filename="x.html"'


@pytest.mark.parametrize(
    ("files", "limit", "status", "cause"),
    [
        (FILES, {"upload_bytes": 5000}, 413, "MAX_UPLOAD_BYTES"),
        (
            {"a.zip": zipped({"a": bytes(10**6)})},
            {"unpacked_bytes": 5000},
            413,
            "MAX_UNPACKED_BYTES",
        ),
        (FILES, {"files": 2}, 413, "MAX_FILES"),
        ({"a.zip": zipped({"../a": b"a"})}, {}, 400, "leads outside its folder"),
        ([("a.json", b"1"), ("a.json", b"2")], {}, 400, "Two files are named a.json"),
    ],
)
def test_a_refused_upload_names_the_cause_and_stores_nothing(
    upload, settings, stored_files, files, limit, status, cause
):
    settings.LIMITS = replace(settings.LIMITS, **limit)
    reply = upload(files, host="desk")
    (error,) = reply.json()["errors"]
    assert (reply.status_code, error["field"], cause in error["message"]) == (status, "files", True)
    assert (Run.objects.count(), stored_files()) == (0, [])


def test_more_files_than_a_process_may_hold_open(upload):
    reply = upload({f"{number}.txt": b"%d" % number for number in range(1500)})
    assert [each["name"] for each in reply.json()["files"]] == ["files.zip"]


def test_a_run_can_be_moved_and_withdrawn(api, client):
    run, other = make_run(make_drive()), make_drive("Two")
    address = f"/api/v1/runs/{run.pk}/"
    caveats = api.patch(address, {"drive": other.slug, "behind_raid": True}).json()["validity"][
        "caveats"
    ]
    assert "raid" in [caveat["code"] for caveat in caveats]
    assert [row["drive"] for row in client.get("/api/v1/rankings/").json()["results"]] == [
        other.slug
    ]
    api.patch(address, {"published": False})
    assert client.get("/api/v1/rankings/").json()["count"] == 0
