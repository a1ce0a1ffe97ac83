"""Every page in Chromium, on the demo plus drives with awkward names."""

import re

import pytest
from playwright.sync_api import expect

from tests.logs import FIO_OUTPUT, LOG_NAME, cliff_log
from tests.programs import wait_for
from tests.rig.site import Site
from tests.site.browsing import CHART_TEXT_FAULTS, explore_all, faults_of

pytestmark = pytest.mark.slow

NAMES = {"<script>": "window.hacked=1</script>", "<b>x</b>": "W" * 60 + " %{x}"}
SEVEN = "&".join(
    f"drive={slug}"
    for slug in (
        *("fablewick-spark-240gb", "makebelief-penny-120gb", "fictiva-lite-256gb"),
        *(
            "imaginel-steady-120gb",
            "imaginel-everyday-1tb",
            "fictiva-bulk-2tb",
            "fablewick-comet-1tb",
        ),
    )
)
PUBLIC_PAGES = [
    *("/", "/drives/", "/drives/?kind=hdd", "/drives/fablewick-spark-240gb/", "/drives/{odd}/"),
    *("/drives/imaginel-steady-120gb/?{overlay}", f"/compare/?{SEVEN}", "/compare/?{odd_query}"),
    *(f"/compare/?{SEVEN}&x=gb&scale=linear&span=opening", "/value/", "/runs/", "/runs/5/"),
    *(
        "/drives/makebelief-mirage-512gb/",
        "/runs/3/",
        "/hosts/simulated-bench/",
        "/method/",
        "/missing/",
        "/manage/login/",
    ),
    *("/articles/", "/articles/three-cheap-ssds-and-a-hard-drive/", "/about/"),
    "/drives/?ordering=sync_latency_seconds&drive={odd}&kind=hdd",
]
MAINTAINER_PAGES = [
    *("/manage/site/", "/manage/articles/1/", "/manage/drives/{odd}/edit/", "/manage/rates/"),
    *("/manage/maintainers/", "/manage/history/"),
    *("/manage/", "/manage/upload/", "/manage/spreadsheet/", "/manage/tokens/", "/manage/hosts/"),
    *("/manage/hosts/local/", "/manage/runs/{run}/", "/manage/drives/{odd}/price/", "/runs/{run}/"),
    "/manage/hosts/local/queue/?device=scratch&drive={odd}&workload=suite&rest_seconds=0",
]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with Site(tmp_path_factory.mktemp("site"), "--demo", "--local-worker") as site:
        yield site


@pytest.fixture(scope="module")
def places(site):
    """What the addresses above leave open."""
    api, slugs = site.api(), []
    for maker, model in NAMES.items():
        slugs.append(api.add_drive(model, manufacturer=maker))
        api.post(f"drives/{slugs[-1]}/prices/", amount="9.99", source=maker)
        log = cliff_log(slow_seconds=200 + len(slugs))
        run = api.upload(slugs[-1], {LOG_NAME: log}, credit=maker).json()["id"]
        api.run_in(run, "done")
        # Provisional, so that the front page keeps showing the demo.
        api.http.patch(f"drives/{slugs[-1]}/", json={"capacity_bytes": 120 * 10**9})
    wait_for(lambda: api.get("hosts/local/")["devices"], "the local worker")
    writes = api.get("runs/", drive="imaginel-steady-120gb", workload="sustained-write")["results"]
    return {
        "odd": slugs[-1],
        "odd_query": "&".join(f"drive={slug}" for slug in slugs),
        "overlay": "&".join(f"run={each['id']}" for each in writes),
        "run": run,
    }


def follow(control):
    """A click returns when the next page begins to arrive, before it is whole or has scripts."""
    control.click()
    control.page.wait_for_load_state()


@pytest.mark.parametrize(("width", "scheme"), [(360, "light"), (1280, "dark")])
@pytest.mark.parametrize("pages", [PUBLIC_PAGES, MAINTAINER_PAGES], ids=["public", "maintainer"])
def test_every_page_fits_and_is_accessible(open_page, places, login, pages, width, scheme):
    cookies = login if pages is MAINTAINER_PAGES else None
    page, faults = open_page(width, color_scheme=scheme, storage_state=cookies), []
    for address in pages:
        reply = page.goto(address.format(**places))
        assert reply.status == (404 if address == "/missing/" else 200), address
        found = faults_of(page, width)
        faults += [(address, found)] if found else []
    assert faults == []


def test_a_reader_needs_no_javascript(open_page):
    page = open_page(java_script_enabled=False)
    page.goto("/")
    page.get_by_label("Search drives").fill("fablewick")
    follow(page.get_by_role("button", name="Search"))
    page.get_by_label("Compare Fablewick Spark").check()
    page.get_by_label("Compare Fablewick Comet").check()
    follow(page.get_by_role("button", name="Compare ticked"))
    page.locator("#cliff").get_by_text("Options", exact=True).click()
    follow(page.get_by_role("link", name="GB written"))
    page.get_by_role("heading", name="Copy time").click()
    page.get_by_label("How long to write").fill("10")
    page.get_by_role("button", name="Work it out").click()
    expect(page.locator("[data-chart=write-cliff]")).to_contain_text("Written (GB")
    expect(page.locator("[data-chart=write-cliff] .plot")).to_be_visible()
    expect(page.locator("[data-chart=copy-time] .bars")).to_be_visible()
    expect(page.locator("[data-chart=copy-time] tr", has_text="Spark")).to_contain_text("21.9 s")


def test_a_phone_has_the_answer_in_its_first_screens(open_page):
    page, screen = open_page(java_script_enabled=False), 640
    price = ".key-figures >> text=€"
    for address, screens, answers in [
        ("/", 1, ["h1", ".picks li >> nth=3"]),
        ("/drives/fablewick-spark-240gb/", 2, [price, ".uses div >> nth=3", "#curve .canvas"]),
        ("/drives/imaginel-steady-120gb/", 2, ["text=Its runs disagree", "#curve .canvas"]),
        ("/drives/makebelief-mirage-512gb/", 1, ["text=is fake or faulty", price]),
        (f"/compare/?{SEVEN}", 2, [".standfirst", "td.best"]),
        (f"/compare/?drive=makebelief-mirage-512gb&{SEVEN}", 1, ["text=is fake or faulty"]),
        ("/value/", 1, [".verdict", ".ranking tbody tr"]),
    ]:
        page.goto(address)
        for answer in answers:
            assert page.locator(answer).first.bounding_box()["y"] < screens * screen, answer
        if "mirage" not in address:
            assert page.locator("body").bounding_box()["height"] <= 4500, address


def test_ticks_survive_sorting_and_the_menu_without_javascript(open_page):
    page = open_page(java_script_enabled=False)
    menu = page.get_by_role("navigation", name="Main")
    page.goto("/drives/")
    page.get_by_label("Compare Fablewick Spark").check()
    follow(page.get_by_role("button", name="Price per TB"))
    page.get_by_label("Compare Fictiva Lite").check()
    page.get_by_label("Search drives").press("Enter")
    page.wait_for_url("/drives/?search=**")
    page.get_by_label("Compare Fablewick Comet").check()
    menu.get_by_role("button", name="Value").click()
    for name in ("Method", "Compare", "Drives"):
        menu.get_by_role("link", name=name).click()
    expect(page.locator("[name=drive]:checked")).to_have_count(3)


def test_ticks_survive_searching_and_sorting(open_page):
    page = open_page()
    page.goto("/drives/")
    page.get_by_label("Compare Fablewick Spark").check()
    page.get_by_label("Search drives").fill("fictiva")
    page.get_by_role("button", name="Search").click()
    page.wait_for_url("**search=fictiva**")
    page.get_by_label("Compare Fictiva Lite").check()
    page.get_by_role("button", name="Latency", exact=True).click()
    page.wait_for_url("**ordering=latency**")
    page.get_by_role("button", name="Compare ticked").click()
    expect(page).to_have_url("/compare/?drive=fablewick-spark-240gb&drive=fictiva-lite-256gb")


def test_ticks_survive_a_search_without_javascript_and_stay_in_sight(open_page):
    page = open_page(java_script_enabled=False)
    page.goto("/compare/?x=gb&copy_gb=7&hide=nobody")
    follow(page.get_by_role("link", name="Choose drives"))
    page.get_by_label("Compare Fablewick Spark").check()
    for words in ("no such drive", "fictiva"):
        page.get_by_label("Search drives").fill(words)
        follow(page.get_by_role("button", name="Search"))
        expect(page.get_by_role("group", name="Also ticked")).to_contain_text("Fablewick Spark")
    page.get_by_label("Compare Fictiva Lite").check()
    follow(page.get_by_role("button", name="Compare ticked"))
    drives = "drive=fablewick-spark-240gb&drive=fictiva-lite-256gb"
    expect(page).to_have_url(f"/compare/?{drives}&x=gb&copy_gb=7&hide=nobody")


def test_ticks_survive_clear_see_all_and_back(open_page):
    page = open_page()
    page.goto("/drives/?kind=ssd")
    spark = page.get_by_label("Compare Fablewick Spark")
    spark.check()
    page.get_by_role("button", name="Clear").click()
    page.wait_for_url("/drives/?drive=fablewick-spark-240gb")
    page.get_by_label("Search drives").fill("zzzz")
    follow(page.get_by_role("button", name="Search"))
    follow(page.get_by_role("button", name="see all drives"))
    page.get_by_label("Compare Fictiva Lite").check()
    page.get_by_role("link", name="Fablewick Comet").click()
    page.wait_for_url("/drives/fablewick-comet-1tb/")
    page.go_back()
    page.get_by_role("button", name="Price per TB").click()
    page.wait_for_url("**ordering=price_per_tb**")
    expect(spark).to_be_checked()
    expect(page.get_by_label("Compare Fictiva Lite")).to_be_checked()


def test_a_phone_gets_a_light_page_and_plotly_only_on_a_tap(open_page):
    page = open_page()
    page.goto(f"/compare/?{SEVEN}", wait_until="networkidle")
    transferred = page.evaluate(
        "performance.getEntries().reduce((n, e) => n + (e.transferSize || 0), 0)"
    )
    print(f"{transferred} bytes")
    assert 10_000 < transferred <= 60_000
    page.locator("[data-chart=write-cliff] .plot").click()
    expect(page.locator(".js-plotly-plot")).to_have_count(1, timeout=30_000)
    assert page.evaluate(CHART_TEXT_FAULTS) == []


def test_names_stay_text_in_plotly_whose_tools_work(open_page, places):
    page = open_page(1280)
    page.goto(f"/compare/?{places['odd_query']}")
    explore_all(page)
    expect(page.locator("[data-chart=value] .js-plotly-plot")).to_contain_text("<script> window")
    expect(page.locator("[data-chart=value] .js-plotly-plot")).to_contain_text("<b>x</b>")
    plot = page.locator("[data-chart=write-cliff] .js-plotly-plot")
    plot.evaluate(
        "(plot) => Plotly.Fx.hover(plot, [{curveNumber: plot.data.length - 1, pointNumber: 3}])"
    )
    expect(plot.locator(".hovertext")).to_contain_text(re.compile(r"<b>x</b> W+ %\{x\}.*500 MB/s"))
    assert page.evaluate("window.hacked") is None

    plot.scroll_into_view_if_needed()
    box = plot.bounding_box()
    page.mouse.move(box["x"] + 100, box["y"] + 60)
    page.mouse.down()
    page.mouse.move(box["x"] + 300, box["y"] + 200, steps=5)
    page.mouse.up()
    assert plot.evaluate("(plot) => plot.layout.xaxis.range[1]") < 100
    titles = plot.locator(".modebar-btn").evaluate_all(
        "(all) => all.map((each) => each.dataset.title)"
    )
    assert titles == ["Download image", "Zoom", "Pan", "Reset axes"]
    with page.expect_download() as download:
        plot.locator(".modebar-btn").first.click()
    picture = page.locator("[data-chart=write-cliff]").get_attribute("data-picture")
    assert download.value.path().read_bytes() == page.request.get(picture).body()
    assert download.value.path().read_bytes().startswith(b"\x89PNG")


def test_the_address_in_a_picture_unfolds_its_chart(open_page):
    page = open_page()
    page.goto("/drives/fablewick-spark-240gb/#chart-random-read")
    expect(page.locator("[data-chart=random-read] .plot")).to_be_in_viewport()


def test_a_zoomed_log_axis_keeps_its_units(open_page):
    page = open_page(1280)
    page.goto("/drives/fablewick-spark-240gb/")
    explore_all(page)
    plot = page.locator("[data-chart=random-read] .js-plotly-plot")
    plot.evaluate("(plot) => Plotly.relayout(plot, {'yaxis.range': [-4.1, -2.6]})")
    expect(plot.locator(".ytick")).to_have_text(["100 µs", "200 µs", "500 µs", "1 ms", "2 ms"])


def test_an_article_is_written_previewed_and_published_on_a_phone(open_page, login, places):
    page = open_page(storage_state=login, java_script_enabled=False)
    page.goto(f"/compare/?{places['odd_query']}")
    follow(page.get_by_role("link", name="Write an article about these"))
    page.get_by_label("Headline").fill("<script>window.hacked=1</script>")
    page.get_by_label("Text", exact=True).fill("<b>Bold?</b>\n\n[chart: write-cliff]")
    follow(page.get_by_role("button", name="Preview"))
    expect(page.locator("#preview .plot")).to_be_visible()
    follow(page.get_by_role("button", name="Publish"))
    reader = open_page()
    reader.goto(page.url.partition("#")[0])
    expect(reader.locator(".story")).to_contain_text("<b>Bold?</b>")
    assert (faults_of(reader, 360), reader.evaluate("window.hacked")) == ([], None)
    reader.get_by_text("Share", exact=True).click()
    with reader.expect_response("**/write-cliff.png") as picture:
        reader.get_by_role("link", name="PNG").click()
    assert picture.value.headers["content-type"] == "image/png"


def test_the_api_browser_lists_the_routes(open_page):
    page = open_page(1280)
    page.goto("/api/v1/docs/")
    expect(page.locator("[data-path='/api/v1/rankings/']")).to_be_visible(timeout=30_000)


def test_from_a_folder_to_a_price_per_sustained_speed_on_a_phone(open_page, login, tmp_path):
    (tmp_path / LOG_NAME).write_bytes(cliff_log())
    page = open_page(storage_state=login)
    page.goto("/manage/upload/")
    page.get_by_label("A whole folder").set_input_files(tmp_path)
    page.get_by_label("Manufacturer").fill("Testco")
    page.get_by_label("Model").fill("Browser")
    page.get_by_label("Host", exact=True).fill("desk")
    page.get_by_role("button", name="Upload").click()
    expect(page.get_by_role("alert")).to_contain_text("Capacity: Needed")
    page.get_by_label("Capacity").fill("20 GB")
    page.get_by_role("button", name="Upload").click()
    expect(page.locator(".notice.good")).to_contain_text("Ranked.", timeout=30_000)
    expect(page.locator(".files")).to_contain_text(f"{tmp_path.name}/{LOG_NAME}")
    follow(page.get_by_role("link", name="Add a price"))
    page.get_by_label("Amount", exact=True).press_sequentially("25,00")
    page.get_by_role("button", name="Add price").click()
    page.get_by_role("link", name="Value", exact=True).click()
    expect(page.locator(".verdict")).to_contain_text(re.compile(r"Testco Browser 20 GB.*€0\.500"))


def test_dropped_files_are_uploaded(open_page, login, places):
    files = {path.name: path.read_text() for path in (FIO_OUTPUT / "device-stalls").iterdir()}
    page = open_page(1280, storage_state=login)
    page.goto(f"/manage/upload/?drive={places['odd']}")
    dropped = page.evaluate_handle(
        """(files) => {
          const transfer = new DataTransfer();
          for (const name in files) transfer.items.add(new File([files[name]], name));
          return transfer;
        }""",
        files,
    )
    page.dispatch_event("#drop", "drop", {"dataTransfer": dropped})
    expect(page.get_by_role("status")).to_contain_text("7 files")
    page.get_by_role("button", name="Upload").click()
    expect(page.locator(".key-figures")).to_contain_text("1.07 GB", timeout=30_000)


def add_drive(page, model):
    follow(page.locator("form").get_by_role("link", name="Add a drive"))
    for label, text in {"Manufacturer": "Testco", "Model": model, "Capacity": "1 TB"}.items():
        page.get_by_label(label, exact=True).fill(text)
    page.get_by_label("Kind").select_option("SSD")
    follow(page.get_by_role("button", name="Add drive"))


def test_a_folder_of_several_drives_goes_through_its_plan(open_page, login, site, tmp_path):
    site.api().add_drive("A100")
    for slow, folder in enumerate(["TESTCO_A100", "nameless"], start=30):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / LOG_NAME).write_bytes(cliff_log(slow=slow))
    page = open_page(storage_state=login)
    page.goto("/manage/upload/")
    page.get_by_label("A whole folder").set_input_files(tmp_path)
    page.get_by_label("These are results of several drives").check()
    page.get_by_role("button", name="Upload").click()
    page.locator("#f0").get_by_label("Measured on").fill("2020-01-02")
    page.wait_for_load_state()
    assert faults_of(page, 360) == []
    add_drive(page, "Named")
    page.get_by_role("button", name="Store the runs").click()
    expect(page.locator("#f1")).to_contain_text("of Testco Named 1 TB")
    stored = page.locator("#f0").get_by_role("link")
    # A run's page reloads when its analysis ends, which would undo a click made just before.
    site.api().run_in(int(stored.get_attribute("href").split("/")[2]), "done")
    stored.click()
    expect(page.locator(".kicker")).to_contain_text("2 Jan 2020")
    follow(page.get_by_role("link", name="Correct"))
    typed = {"Credit": "Bo", "Notes": "A long story. " * 300}
    for label, text in typed.items():
        page.get_by_label(label).fill(text)
    add_drive(page, "Right")
    page.get_by_role("button", name="Save").click()
    for text in ("Testco Right 1 TB", "Bo", "A long story. A long story."):
        expect(page.locator("main")).to_contain_text(text)
