"""A visitor in Chromium, with files that real fio wrote on a paced loop device."""

import re
import subprocess

import pytest
from playwright.sync_api import expect

from benchcatalog.visitors import fio_commands
from tests.benchcatalog.visitors.steps import noted
from tests.logs import LOG_NAME, MB, bandwidth_log, cliff_log, fio_files, steps
from tests.programs import require
from tests.rig.loops import MIB
from tests.rig.paced import Pace
from tests.rig.site import Site
from tests.runs.worker.check.rig import check, open_folder, paced_file_system
from tests.site.browsing import faults_of

pytestmark = pytest.mark.slow

PACE = Pace(
    size_bytes=3000 * MIB,
    kept_bytes=3000 * MIB,
    cache_bytes=300 * MB,
    burst_bytes_per_second=50e6,
    sustained_bytes_per_second=10e6,
    recovery_bytes_per_second=1e9,
)
HOSTILE = "<script>window.hacked=1</script><b>x</b>%{x}"
ANALYSIS_MS = 120_000


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with Site(tmp_path_factory.mktemp("site"), BENCHCATALOG_VISITOR_UPLOADS="true") as site:
        yield site


@pytest.fixture(scope="module")
def drive(site):
    """With a result of the site's own, beside an HDD baseline and a reference."""
    api = site.api()
    for model, curve, more in (
        ("Spinner", [(120, 25)], {"kind": "hdd", "role": "hdd_baseline"}),
        ("Fancy", [(20, 150)], {"role": "premium_reference"}),
        ("Paced", [(6, 50), (270, 10)], {}),
    ):
        slug = api.add_drive(model, 3000 * MIB, **more)
        upload = api.upload(slug, {LOG_NAME: bandwidth_log(steps(*curve))})
        api.run_in(upload.json()["id"], "done", seconds=120)
    return slug


@pytest.fixture(scope="module")
def disk(tmp_path_factory):
    with paced_file_system(tmp_path_factory.mktemp("disk"), PACE) as folder:
        yield folder


@pytest.fixture
def too_large(tmp_path):
    (path := tmp_path / "large").write_bytes(bytes(21 * MB))
    return path


def inspect(page):
    assert faults_of(page, page.viewport_size["width"]) == [], page.url
    assert page.evaluate("window.hacked") is None
    expect(page.locator("main b", has_text=re.compile("^x$"))).to_have_count(0)


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def send(page, files):
    page.goto("/check/")
    page.get_by_label("Choose or drop").set_input_files(files)
    press(page, "Check it")
    expect(page.locator(".verdict, #error")).to_be_visible(timeout=ANALYSIS_MS)


def in_memory(files):
    return [
        {"name": name, "mimeType": "text/plain", "buffer": data} for name, data in files.items()
    ]


def test_from_the_commands_archive_to_the_drives_page_on_a_phone(open_page, login, drive, disk):
    page = open_page()
    with open_folder() as home:
        done = check("--yes", "--size=450MB", "--out", home / "my-drive.tar.gz", disk)
        assert done.returncode == 0, done.stderr
        send(page, home / "my-drive.tar.gz")
    expect(page.locator(".verdict")).to_contain_text(re.compile("then .* of the hard drive's"))
    page.get_by_label("Which drive is this?").select_option(drive)
    press(page, "Compare")
    expect(page.locator(".judgement")).to_contain_text("as measured")
    legend = page.locator("[data-chart=write-cliff] .legend li")
    expect(legend).to_contain_text(["Your drive", "Paced", "(baseline)", "(reference)"])
    expect(page.locator(".uses .tag:is(.good, .fair, .poor)")).to_have_count(4)
    inspect(page)

    page.get_by_role("link", name="Offer this result").click()
    page.get_by_label("Credit").fill(HOSTILE)
    inspect(page)
    press(page, "See what would be public")
    expect(page.locator(".facts")).to_contain_text(f"Sent in by an owner, {HOSTILE} (CC BY 4.0)")
    page.locator("summary", has_text="sustained-write.json").click()
    expect(page.locator("details[open] pre")).to_contain_text("fio version")
    inspect(page)
    page.get_by_label("I measured this myself").check()
    press(page, "Offer it")
    expect(page.locator("#offer")).to_contain_text("waiting for a maintainer")

    desk = open_page(storage_state=login)
    desk.goto("/manage/")
    desk.get_by_role("link", name="1 result from a visitor").click()
    expect(desk.locator(".doubts")).to_contain_text("ranking needs 90%")
    expect(desk.locator("[data-chart] .plot")).to_be_visible()
    inspect(desk)
    press(desk, "Accept")
    expect(desk.get_by_role("status")).to_contain_text("is accepted as run")

    page.reload()
    page.locator("#offer").get_by_role("link", name=re.compile(r"run \d")).click()
    expect(page.locator(".notice.warning")).to_contain_text("Provisional", timeout=ANALYSIS_MS)
    page.get_by_role("link", name="Testco Paced").click()
    expect(page.locator("#owners tbody tr")).to_contain_text(["The site's own", HOSTILE])
    expect(page.locator(".key-figures .lead")).to_have_text("10 MB/s")
    expect(page.locator(".glance")).not_to_contain_text(re.compile("provisional", re.I))
    inspect(page)
    page.get_by_role("link", name="Draw these curves together").click()
    expect(page.locator("[data-chart=overlay] .plot")).to_be_visible()


def test_the_plain_fio_command_without_javascript(open_page, login, drive, disk):
    require("fio", "fio")
    page = open_page(java_script_enabled=False)
    page.goto("/check/")
    command = page.locator("details.plain", has_text="Linux").locator("pre").text_content()
    smaller = command.replace(f"--size={fio_commands.SIZE_GIB}g", "--size=430m")
    subprocess.run(smaller, shell=True, cwd=disk, check=True, capture_output=True)
    assert not (disk / fio_commands.TEST_FILE).exists()
    send(page, [disk / name for name in fio_commands.RESULT_FILES])
    expect(page.locator(".verdict")).to_contain_text(re.compile("then .* of the hard drive's"))
    expect(page.locator(".notice.warning")).to_have_count(0)
    page.get_by_role("heading", name="Latency").click()
    expect(page.locator("[data-chart=latency] .plot")).to_be_visible()

    page.get_by_role("link", name="Offer this result").click()
    for label, text in {"Manufacturer": "Newco", "Model": "Two", "Capacity": "3 GB"}.items():
        page.get_by_label(label).fill(text)
    press(page, "See what would be public")
    press(page, "Change the drive or credit")
    expect(page.get_by_label("Model")).to_have_value("Two")
    press(page, "See what would be public")
    page.get_by_label("I measured this myself").check()
    press(page, "Offer it")
    desk = open_page(storage_state=login, java_script_enabled=False)
    desk.goto("/manage/offers/")
    desk.get_by_label("A word to the visitor").fill("Which firmware?")
    desk.get_by_label("A word to the visitor").press("Enter")
    press(desk, "Decline")
    page.reload()
    expect(page.locator("#offer")).to_contain_text(re.compile("declined.*Which firmware", re.S))
    press(page, "Delete it now")
    expect(page.get_by_role("status").first).to_contain_text("are deleted")


def test_a_wide_dark_screen_and_names_that_must_stay_text(open_page, login, drive):
    page = open_page(1280, color_scheme="dark", permissions=["clipboard-read", "clipboard-write"])
    assert "script-src 'self'" in page.goto("/check/").headers["content-security-policy"]
    page.locator("details.plain summary").first.click()
    page.locator("details.plain").get_by_role("button", name="Copy").first.click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    assert page.evaluate("navigator.clipboard.readText()") == fio_commands.SYSTEMS[0].command
    inspect(page)
    files = {f"<b>x<b>{'W' * 80}_bw.1.log": cliff_log()} | noted(HOSTILE, doubts=(HOSTILE,))
    send(page, in_memory(files | {"<img src=x>.txt": HOSTILE.encode()}))
    expect(page.locator("h1")).to_have_text(HOSTILE)
    inspect(page)
    page.get_by_role("link", name="Offer this result").click()
    for label, text in {"Manufacturer": HOSTILE, "Model": "W" * 100, "Capacity": "20 GB"}.items():
        page.get_by_label(label).fill(text)
    press(page, "See what would be public")
    inspect(page)
    page.get_by_label("I measured this myself").check()
    press(page, "Offer it")
    desk = open_page(1280, color_scheme="dark", storage_state=login)
    desk.goto("/manage/offers/")
    for each in (desk, page):
        expect(each.locator("main")).to_contain_text(f"{HOSTILE} WWW")
        inspect(each)
        each.set_viewport_size({"width": 360, "height": 800})
        each.reload()
        inspect(each)
    press(page, "Withdraw the offer")
    expect(page.get_by_role("link", name="Offer this result")).to_be_visible()


def test_pasted_text_and_what_gives_no_result(open_page, drive, too_large):
    page = open_page()
    page.goto("/check/")
    for system in ("macOS", "Windows"):
        for fold in page.locator("summary", has_text=system).all():
            fold.click()
    inspect(page)
    page.get_by_label("Choose or drop").set_input_files(too_large)
    press(page, "Check it")
    expect(page.get_by_role("alert")).to_contain_text("at most 20 MB")
    page.reload()
    # The page that waits stays, as long as its script gets no answer.
    page.route("/check/*/", lambda r: r.request.resource_type == "fetch" or r.continue_())
    page.get_by_label("Or paste").fill(fio_files("text-v2.2.10")["result.txt"].decode())
    press(page, "Check it")
    page.wait_for_url("/check/*/")
    inspect(page)
    # Leave first. Once it has an answer, the script would reload, and cut off a reload from here.
    address = page.url
    page.goto("about:blank")
    page.unroute_all()
    page.goto(address)
    expect(page.locator(".verdict")).to_contain_text("on average", timeout=ANALYSIS_MS)
    inspect(page)
    send(page, in_memory({"<b>x<b>.txt": b"hello"}))
    expect(page.locator("#error")).to_contain_text("<b>x<b>.txt: is not a fio report")
    inspect(page)
    assert page.goto("/check/missing/").status == 404
    inspect(page)


def test_a_browser_without_javascript_is_told_that_it_sent_too_much(site, chromium, too_large):
    page = chromium.new_page(base_url=site.url, java_script_enabled=False)
    send(page, too_large)
    expect(page.locator("#error")).to_contain_text("at most 20 MB")
    page.close()
