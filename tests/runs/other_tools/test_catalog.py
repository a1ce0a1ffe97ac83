import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command

from runs.fio.records import Workload
from runs.ingest.analysis_jobs import analyse_run
from runs.ingest.archive.splitting import split_by_test
from runs.models import Measurement, Run
from tests.catalog import GB, make_drive, make_run, standing
from tests.forms import upload_and_wait
from tests.logs import codes, sources_of, steps
from tests.tool_output import (
    CRYSTAL_8,
    DIRECT,
    FIO_TEXT,
    PASSED,
    SAMPLES,
    dd,
    f3read,
    f3write,
    h2testw,
    table,
)

pytestmark = pytest.mark.django_db


def run_of(text, drive=None):
    return make_run(drive or make_drive(), {"pasted.txt": text.encode()})


def test_a_whole_direct_dd_is_ranked_and_says_its_tool_everywhere(client):
    run = run_of(dd())
    assert run.ranked
    for route in ("rankings", "runs", "measurements"):
        assert client.get(f"/api/v1/{route}/").json()["results"][0]["tool"] == "dd"
    for page in ("/drives/", "/runs/", run.drive.get_absolute_url(), run.get_absolute_url()):
        assert "with dd" in client.get(page).text


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (dd(command=DIRECT.replace("random.bin", "/dev/zero")), "zeros"),
        (dd(command=DIRECT.replace("oflag=direct", "")), "buffered"),
        (dd(command="ls"), "command_missing"),
        (dd([100] * 200, DIRECT.replace("random.bin", "/dev/urandom")), "source_bound"),
        (dd(command="dd if=/dev/sdb of=/dev/null bs=1M iflag=direct"), "unlike_tool"),
        (CRYSTAL_8, "burst_only"),
    ],
    ids=range(6),
)
def test_what_is_not_the_drives_own_or_like_fios_stands_for_nothing(text, reason):
    run = run_of(text)
    assert codes(run.reasons) - {"not_sequential_write"} == {reason}
    assert (standing(run.drive).results, standing(run.drive).rated_bytes_per_second) == ({}, None)


def test_fios_run_stands_before_a_newer_one_of_dd_and_they_do_not_disagree():
    by_fio = make_run(drive := make_drive())
    assert run_of(dd(steps((20, 500), (400, 25)).tolist()), drive).ranked
    assert (standing(drive).run, standing(drive).runs_disagree) == (by_fio, False)


def test_a_comparison_says_that_its_tools_differ(client):
    make_run(spinner := make_drive("Spinner", kind="hdd", role="hdd_baseline"))
    drive = run_of(dd(steps((20, 500), (400, 25)).tolist())).drive
    summary = client.get(f"/api/v1/compare/?drive={drive.slug}").json()["summary"][0]
    assert f"dd for {drive}; fio for {spinner}" in summary
    assert "of the hard drive's speed" not in summary
    rows = client.get(f"/api/v1/compare/?drive={drive.slug}&copy_bytes={GB}").json()["results"]
    assert rows[0]["copy_time"] and rows[0]["break_even_bytes"] is None
    page = client.get(f"/compare/?drive={drive.slug}&copy_gb=1")
    speeds = [cell for _, cell in page.context["scorecard"][0].cells]
    assert [(cell.note, cell.is_best) for cell in speeds] == [
        ("with dd", False),
        ("with fio", False),
    ]
    assert page.context["charts"]["copy_time"].table.rows[0][1].endswith("s with dd")


def test_a_write_whose_stalls_are_unknown_is_not_good(client):
    drive = run_of(table([500] * 4, row="{}0,{}") + "41,500\n").drive
    use = standing(drive).uses["big_copies"]
    assert (use["rating"], use["figure"]) == ("fair", 500 * 10**6)
    assert "could not show stalls" in use["sentence"]
    assert "Longest freeze</dt><dd>None" not in client.get(drive.get_absolute_url()).text


def test_a_slow_source_gives_no_burst_and_no_copy_time(client):
    drive = run_of(dd(command=DIRECT.replace("random.bin", "/dev/urandom"))).drive
    (row,) = client.get(f"/api/v1/compare/?drive={drive.slug}&copy_bytes={GB}").json()["results"]
    assert row["sustained_write"] and not row["copy_time"]
    assert standing(drive).cache_bytes and not standing(drive).burst_bytes_per_second
    assert "before a cliff, then at 50" in client.get(drive.get_absolute_url()).text


def test_a_bursts_page_says_what_its_drive_falls_to(client):
    page = client.get(run_of(CRYSTAL_8, make_run(make_drive()).drive).get_absolute_url())
    assert "480 MB/s is a burst; this model then falls to 50 MB/s" in page.text


def test_figures_stored_without_a_tool_are_fios(client):
    measurement = make_run(make_drive()).measurements.get()
    del measurement.figures["tool"]
    Measurement.objects.update(figures=measurement.figures)
    assert client.get("/api/v1/measurements/").json()["results"][0]["tool"] == "fio"


@pytest.mark.parametrize(
    ("text", "capacity_bytes", "said"),
    [
        (f3write() + f3read(), 20 * GB, "passed verify"),
        (h2testw(PASSED), 20 * GB, "All of it read back"),
        (f3write() + f3read(4, 14), 200 * GB, "failed verify"),
        (f3write() + f3read(), 200 * GB, None),
    ],
    ids=range(4),
)
def test_only_a_test_of_the_whole_drive_passes_it(client, text, capacity_bytes, said):
    run = run_of(text, make_drive(capacity_bytes=capacity_bytes))
    page = client.get(run.drive.get_absolute_url()).text
    assert said in page if said else "ed verify" not in page
    assert standing(run.drive).rated_bytes_per_second is None


def test_the_api_takes_a_workbook(api):
    file = SimpleUploadedFile("curve.xlsx", SAMPLES["curve.xlsx"])
    sent = api.post("/api/v1/runs/", {"drive": make_drive().slug, "files": [file]}, "multipart")
    analyse_run(sent.json()["id"])
    run = api.get(f"/api/v1/runs/{sent.json()['id']}/").json()
    assert (run["tool"], run["validity"]["ranked"]) == ("table", True)


def test_the_upload_page_takes_a_paste(maintainer):
    named = {"manufacturer": "Newco", "model": "Two", "capacity": "20 GB", "kind": "ssd"}
    sent = upload_and_wait(maintainer, named | {"text": CRYSTAL_8})
    assert "with CrystalDiskMark" in maintainer.get(sent.url).text


def test_an_archive_makes_one_run_of_a_file_of_two_tools():
    planned, _ = split_by_test(sources_of({"a.txt": (FIO_TEXT + dd()).encode()}), Workload())
    assert [each.files for each in planned] == [["a.txt"]]


def test_an_archive_is_split_by_tool(client, tmp_path):
    drive = make_drive()
    (folder := tmp_path / drive.slug).mkdir()
    for name, content in SAMPLES.items():
        (folder / name).write_bytes(content)
    call_command("import_archive", tmp_path)
    runs = Run.objects.filter(drive=drive)
    assert {run.tool for run in runs} == {"crystaldiskmark", "dd", "f3", "h2testw", "table"}
    assert all(client.get(run.get_absolute_url()).status_code == 200 for run in runs)
