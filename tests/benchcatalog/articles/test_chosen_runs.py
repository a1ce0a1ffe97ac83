import pytest

from benchcatalog.articles.models import Article
from benchcatalog.articles.selection import Selection
from runs.ingest.corrections import delete_runs, save_correction
from runs.models import Run
from tests.catalog import make_drive, make_run
from tests.logs import LOG_NAME, bandwidth_log, cliff_log

NEW = "/manage/articles/new/"
TEXT = "[chart: write-cliff]\n\n[chart: value]"


@pytest.fixture
def runs(db):
    drive = make_drive(price="25")
    return [
        make_run(drive, {LOG_NAME: cliff_log(slow=slow)}, controller=controller)
        for slow, controller in ((50, "AHCI"), (55, "P420i"))
    ]


def words(runs):
    return " ".join(f"run={run.pk}" for run in runs)


def send(admin_client, drives, text=TEXT, **more):
    article = Article.objects.first()
    path = f"/manage/articles/{article.pk}/" if article else NEW
    fields = {"headline": "A", "drives": drives, "text": text, "action": "publish"}
    return admin_client.post(path, fields | more)


def charts(client):
    return client.get("/articles/a/").context["charts"]


def speeds(client):
    return [(row[0], row[3]) for row in charts(client)["write_cliff"].table.rows]


@pytest.mark.parametrize(
    ("text", "read"),
    [
        ("A, b;run = 3 x=gb a", "a b run=3 x=gb"),
        ("https://a.example/b/compare/?run=2&drive=c&utm=1&copy_gb=5+GB#x", "run=2 c copy_gb=5gb"),
        ("/runs/4/?span=opening https://a.example/drives/b-1/", "span=opening run=4 b-1"),
        ("/drives/b/?run=1&run=2", "run=1 run=2"),
    ],
)
def test_addresses_and_words_say_the_same(text, read):
    assert str(Selection.read(text)) == read


def test_two_runs_of_one_drive_stay_as_written_about(client, admin_client, runs):
    send(admin_client, words(runs), f"{TEXT}\n\n[chart: write-cliff run={runs[1].pk}]")
    make_run(runs[0].drive, {LOG_NAME: cliff_log(slow=52)})
    runs[0].drive.prices.create(amount=11)
    assert speeds(client) == [
        ("Testco One 20 GB (AHCI)", "50 MB/s"),
        ("Testco One 20 GB (P420i)", "55 MB/s"),
    ]
    drawn = charts(client)
    assert sorted(round(bar.value, 2) for bar in drawn["value"].bars) == [0.45, 0.5]
    [alone] = drawn["write_cliff_2"].lines
    assert (alone.label, alone.style) == (speeds(client)[1][0], drawn["write_cliff"].lines[1].style)
    assert 'class="notice' not in client.get("/articles/a/").text
    entries = client.get("/api/v1/articles/a/").json()["comparison"]
    assert [(each["of_one_run"], each["runs"]) for each in entries] == [
        (True, {"sustained-write": run.pk}) for run in runs
    ]


def test_charts_keep_the_comparisons_axes_and_new_axes_keep_the_prices(client, admin_client, runs):
    query = f"?drive={runs[0].drive.slug}&run={runs[0].pk}&x=gb&span=opening&scale=log"
    offered = admin_client.get(NEW + query).context["form"]["drives"].value()
    send(admin_client, offered, f"{TEXT}\n\n[chart: write-cliff x=time]")
    drawn, compared = charts(client), client.get(f"/compare/{query}").context["charts"]
    assert drawn["write_cliff"] == compared["write_cliff"]
    assert (drawn["write_cliff"].x.unit, drawn["write_cliff_2"].x.unit) == ("GB", "s")
    assert drawn["write_cliff_2"].y.log

    runs[0].drive.prices.create(amount=11)
    editor = admin_client.get(f"/manage/articles/{Article.objects.get().pk}/")
    send(admin_client, editor.context["form"]["drives"].value().replace("x=gb", "x=percent"))
    assert charts(client)["write_cliff"].x.unit == "%"
    assert charts(client)["value"] == drawn["value"]


def test_a_mixed_workload_is_drawn_on_the_chosen_axes_too(client, admin_client):
    writes = bandwidth_log([20] * 500)
    log = writes + writes.replace(b", 1, ", b", 0, ")
    run = make_run(make_drive(), {"randrw-iodepth-1-numjobs-1_bw.1.log": log})
    text = "[chart: mixed-consistency]\n\n[chart: mixed-consistency x=time span=opening]"
    send(admin_client, f"/compare/?run={run.pk}&x=gb&scale=log", text)
    whole, opening = charts(client).values()
    assert (whole.x.unit, whole.y.log) == ("GB", True)
    assert (whole.lines[0].x[-1], opening.lines[0].x[-1]) == pytest.approx((10, 400), rel=0.01)


@pytest.mark.parametrize("fate", ["withdrawn", "moved", "deleted"])
def test_a_run_that_goes_leaves_the_chart_and_the_article_can_still_be_edited(
    client, admin_client, runs, fate
):
    send(admin_client, words(runs))
    gone = runs[1]
    if fate == "deleted":
        delete_runs(Run.objects.filter(pk=gone.pk))
    elif fate == "moved":
        gone.drive = make_drive("Other")
        save_correction(gone, ["drive"])
    else:
        gone.published = False
        save_correction(gone, ["published"])
    kept = str(Selection.of(Article.objects.get()))
    assert send(admin_client, kept, f"Edited.\n\n{TEXT}").status_code == 302
    page = client.get("/articles/a/").text
    assert "has since been withdrawn" in page and "P420i" not in page
    assert [speed for _, speed in speeds(client)] == ["50 MB/s"]
    assert client.get("/api/v1/articles/a/").json()["comparison"][1]["runs"] == {}
    if fate == "withdrawn":
        assert speeds(client)[0][0].endswith("(AHCI)")
        assert f"no published run {gone.pk}" in send(admin_client, kept, renew="on").text


def test_a_run_without_a_usable_result_is_refused(admin_client):
    short = make_run(make_drive(), {LOG_NAME: bandwidth_log([500] * 5)})
    assert "has no result that can be compared" in send(admin_client, words([short])).text
    assert not Article.objects.exists()
