from xml.etree import ElementTree

import pytest

from benchcatalog.articles.layout import chart_names
from benchcatalog.articles.models import Article
from benchcatalog.history.models import Edit
from benchcatalog.web.markup import render_markdown
from runs.ingest.corrections import delete_runs, save_correction
from tests.catalog import make_drive, make_run
from tests.invented_reports import sweep
from tests.logs import LOG_NAME, bandwidth_log, cliff_log

pytestmark = pytest.mark.django_db
TEXT = "\n\n".join(
    [
        "It *falls*.",
        "[chart: write-cliff]",
        "# Money",
        "[chart: value]",
        "[Chart: write-cliff x = gb]",
    ]
)
NEW = "/manage/articles/new/"


@pytest.fixture
def run():
    make_run(
        make_drive("Disk", kind="hdd", role="hdd_baseline"), {LOG_NAME: bandwidth_log([125] * 160)}
    )
    return make_run(make_drive(price="25"))


def fields(run, **changes):
    return {"headline": "A cliff", "drives": run.drive.slug, "text": TEXT} | changes


def write(admin_client, run, action="publish", **changes):
    assert admin_client.post(NEW, fields(run, action=action, **changes)).status_code == 302
    return Article.objects.get()


def edit(admin_client, article, run, action, **changes):
    return admin_client.post(
        f"/manage/articles/{article.pk}/", fields(run, action=action, **changes)
    )


def test_the_history_has_each_change_of_an_article_once(admin_client, run):
    article, other = write(admin_client, run), make_run(make_drive("Two", price="5"))
    for _ in range(2):
        edit(admin_client, article, other, "publish", headline="A fall")
    told = Edit.objects.filter(who="admin").order_by("id").values_list("what", flat=True)
    assert list(told) == [
        "added the article “A cliff”",
        "published the article “A cliff”",
        "changed the article “A fall”: headline from “A cliff” to “A fall”",
        "changed the drives, runs or prices in the article “A fall”",
    ]


def test_a_draft_is_private_until_it_is_published(client, admin_client, run):
    places = ["/", "/articles/", "/feed.atom", "/sitemap-articles.xml", "/api/v1/articles/"]
    article = write(admin_client, run, "save", pinned="on")
    for path in (
        "/articles/a-cliff/",
        "/articles/a-cliff/charts/value.svg",
        "/api/v1/articles/a-cliff/",
    ):
        assert (client.get(path).status_code, admin_client.get(path).status_code) == (404, 200)
    assert not [path for path in places if "a-cliff" in client.get(path).text]
    edit(admin_client, article, run, "publish", pinned="on")
    assert [path for path in places if "a-cliff" in client.get(path).text] == places
    edit(admin_client, article, run, "save", headline="Another name")
    page = client.get("/articles/a-cliff/")
    assert "<em>falls</em>" in page.text and page.text.count("<h1") == 1 and "og:image" in page.text
    assert list(page.context["charts"]) == ["write_cliff", "value", "write_cliff_2"]
    assert page.context["charts"]["write_cliff_2"].x.unit == "GB"
    edit(admin_client, article, run, "unpublish")
    assert client.get("/articles/a-cliff/").status_code == 404


def test_an_article_keeps_its_runs_and_prices_and_says_when_newer_ones_exist(
    client, admin_client, run
):
    def shown():
        page = client.get("/articles/a-cliff/")
        charts = page.context["charts"]
        value = next(bar.value for bar in charts["value"].bars if "One" in bar.label)
        return charts["write_cliff"].table.rows[0][3], round(value, 2), "Newer results" in page.text

    article = write(admin_client, run)
    assert shown() == ("50 MB/s", 0.5, False)
    newer = make_run(run.drive, {LOG_NAME: cliff_log(slow_seconds=180, slow=55)})
    run.drive.prices.create(amount=11)
    edit(admin_client, article, run, "save", headline="Edited")
    assert shown() == ("50 MB/s", 0.5, True)
    edit(admin_client, article, run, "save", renew="on")
    assert shown() == ("55 MB/s", 0.2, False)
    entry = client.get("/api/v1/articles/a-cliff/").json()["comparison"][0]
    assert (entry["drive"], entry["runs"]) == (run.drive.slug, {"sustained-write": newer.pk})


def test_a_withdrawn_run_leaves_the_article_with_a_word(client, admin_client, run):
    older = make_run(run.drive, {LOG_NAME: cliff_log(slow=51)}, measured_at="2020-01-01T00:00Z")
    write(admin_client, run)
    run.published = False
    save_correction(run, ["published"])
    page = client.get("/articles/a-cliff/")
    assert "has since been withdrawn" in page.text and "Newer results" not in page.text
    assert len(page.context["charts"]["write_cliff"].lines) == 1
    assert client.get("/api/v1/articles/a-cliff/").json()["comparison"][0]["runs"] == {}
    drive = run.drive
    delete_runs(run.drive.runs.filter(pk=run.pk))
    older.delete()
    drive.delete()
    assert "has since been withdrawn" in client.get("/articles/a-cliff/").text


def test_a_preview_stores_nothing_and_a_double_click_one_article(admin_client, run):
    pasted = f"https://site.example/compare/?drive={run.drive.slug}&hide=testco-disk-20gb#cliff"
    page = admin_client.post(NEW, fields(run, action="preview", drives=pasted))
    assert (page.text.count('class="chart"'), "Testco Disk" in page.text) == (3, False)
    assert not Article.objects.exists()
    assert write(admin_client, run) == write(admin_client, run)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"text": "One\n\n[chart: cliff]"}, "Line 3: there is no chart “cliff”"),
        ({"text": "[chart: value colour=red]"}, "there is no option “colour”"),
        ({"text": "[chart: latency span=half]"}, "Line 1, span: Give one of whole, opening"),
        ({"text": "See\n[chart: value]"}, "needs an empty line"),
        ({"text": "One\n\nTwo[^a]"}, "Line 3: the footnote [^a] needs a line"),
        ({"text": "One\n\n[^a]: Lost"}, "[^a] is not referred to"),
        ({"drives": ""}, "Its charts need drives"),
        ({"drives": "run=999"}, "There is no published run 999"),
        ({"drives": "/compare/?page=2"}, "Not in the catalog: /compare/?page=2"),
        ({"drives": "run=1 span=half"}, "Options, span: Give one of"),
        ({"text": "[chart: value run=999]"}, "Line 1: add run=999 under"),
        ({"drives": "nobody"}, "Not in the catalog: nobody"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_stored(admin_client, run, changes, cause):
    assert cause in admin_client.post(NEW, fields(run, action="publish", **changes)).text
    assert not Article.objects.exists()


def test_footnotes_are_numbered_across_charts_and_stand_at_the_end(client, admin_client, run):
    text = "One.[^b]\n\n[^b]: *Bee*\n\n[chart: value]\n\nTwo.[^a]\n\n[^a]: <i>Ay"
    write(admin_client, run, text=text)
    page = client.get("/articles/a-cliff/").text
    marks = ('href="#fn1"', 'id="chart-value"', 'href="#fn2"', 'id="fn1"', "<em>Bee", "&lt;i&gt;Ay")
    assert sorted(marks, key=page.index) == list(marks)
    assert 'name="description" content="One."' in page


def test_only_a_draft_can_be_deleted(admin_client, run):
    article = write(admin_client, run)
    edit(admin_client, article, run, "delete", sure="on")
    edit(admin_client, article, run, "unpublish")
    edit(admin_client, article, run, "delete")
    assert Article.objects.exists()
    edit(admin_client, article, run, "delete", sure="on")
    assert not Article.objects.exists()


def test_markdown_allows_no_html_script_or_picture():
    html = render_markdown(
        "<script>a</script> [b](javascript:c) ![d](https://e.example/f.png) <img src=x> [g](/h/)"
    )
    elements = ElementTree.fromstring(html)
    assert [(each.tag, each.get("href")) for each in elements] == [
        ("a", "https://e.example/f.png"),
        ("a", "/h/"),
    ]


def test_the_owner_names_the_site_and_writes_notes(client, admin_client, api, run):
    said = {
        "name": "Cliff <notes>",
        "tagline": "Slow down.",
        "disclosure": "We buy them.",
        "about": "**Us**",
    }
    admin_client.post("/manage/site/", said)
    home = client.get("/").text
    assert all(
        text in home for text in ("· Cliff &lt;notes&gt;</title>", "Slow down.", "We buy them.")
    )
    assert "<strong>Us</strong>" in client.get("/about/").text
    assert "Cliff &lt;notes&gt;: new" in client.get("/feed.atom").text
    for record in (run, run.drive):
        api.patch(f"/api/v1{record.get_absolute_url()}", {"notes": "Ran *warm* <i>"})
        assert "Ran <em>warm</em> &lt;i&gt;" in client.get(record.get_absolute_url()).text


def test_a_link_to_an_article_about_simulated_drives_says_so(client, admin_client):
    write(admin_client, make_run(make_drive(simulated=True), origin="simulated"))
    page = client.get("/articles/a-cliff/").text
    assert 'og:title" content="A cliff (simulated drives)"' in page


def test_every_chart_of_a_comparison_can_be_placed(client, admin_client, run):
    make_run(run.drive, sweep("randread"))
    write(admin_client, run, text="\n\n".join(f"[chart: {name}]" for name in chart_names()))
    placed, compared = (
        client.get(path).context["charts"]
        for path in ("/articles/a-cliff/", f"/compare/?drive={run.drive.slug}")
    )
    assert placed == compared and placed["random_read"].lines
