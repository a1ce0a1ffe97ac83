import threading
from concurrent.futures import ThreadPoolExecutor, wait

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.http import HttpResponse

from benchcatalog.web import page_cache
from runs.hosts import orders
from runs.ingest.corrections import save_correction
from runs.models import Host
from runs.rankings.revision import current_stamp
from tests.catalog import make_device, make_drive, make_run
from tests.forms import inputs_of
from tests.logs import LOG_NAME, cliff_log

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture(autouse=True)
def _cache_on(settings):
    settings.PAGE_CACHE_SECONDS = 60


def test_a_repeat_view_costs_one_query_until_something_changes(
    client, django_assert_max_num_queries
):
    drive = make_drive()
    first = client.get("/drives/")
    with django_assert_max_num_queries(1):
        again = client.get("/drives/")
    assert (again.content, again["Content-Security-Policy"]) == (
        first.content,
        first["Content-Security-Policy"],
    )
    assert (first.get("Cache-Status"), again["Cache-Status"]) == (None, "benchcatalog; hit")
    drive.prices.create(amount=12)
    assert "€12.00" in client.get("/drives/").text
    run = make_run(drive)
    assert client.get(run.get_absolute_url()).status_code == 200
    run.published = False
    save_correction(run, ["published"])
    assert client.get(run.get_absolute_url()).status_code == 404


def test_every_road_to_a_run_or_host_renews_cached_pages(admin_client, api):
    def renews(send, *args, **kwargs):
        before = current_stamp()
        assert getattr(send(*args, **kwargs), "status_code", 200) in (201, 202, 204, 302, 200)
        return current_stamp() != before

    def admin_url(name):
        return f"/admin/runs/host/{Host.objects.get(name=name).pk}"

    drive, device = make_drive(), make_device()
    log = SimpleUploadedFile(LOG_NAME, cliff_log())
    assert renews(
        api.post, "/api/v1/runs/", {"drive": drive.slug, "files": [log]}, format="multipart"
    )
    assert renews(orders.place, orders.Order(device, drive, ["random-read"], 0, None, ()), "")
    assert renews(api.post, "/api/v1/hosts/", {"name": "one"})
    assert renews(api.patch, "/api/v1/hosts/one/", {"cpu": "Other"})
    assert renews(api.delete, "/api/v1/hosts/one/token/")
    assert renews(admin_client.post, "/manage/hosts/", {"name": "two"})
    form = inputs_of(admin_client.get("/manage/hosts/two/token/")) | {"revoke": ""}
    assert renews(admin_client.post, "/manage/hosts/two/token/", form)
    form = inputs_of(admin_client.get(f"{admin_url('one')}/change/")) | {"cpu": "Third"}
    assert renews(admin_client.post, f"{admin_url('one')}/change/", form)
    assert renews(admin_client.post, f"{admin_url('one')}/delete/", {"post": "yes"})
    ticked = {"action": "delete_selected", "_selected_action": Host.objects.get(name="two").pk}
    assert renews(admin_client.post, "/admin/runs/host/", ticked | {"post": "yes"})


def test_a_run_deleted_in_the_admin_leaves_the_cached_list(client, admin_client):
    drive = make_drive()
    older = make_run(drive, {LOG_NAME: cliff_log(slow_seconds=250, slow=40)})
    newer = make_run(drive)
    assert "<b>50 MB/s" in client.get("/drives/").text
    admin_client.post(f"/admin/runs/run/{newer.pk}/delete/", {"post": "yes"})
    assert "<b>40 MB/s" in client.get("/drives/").text
    ticked = {"action": "delete_selected", "_selected_action": older.pk, "post": "yes"}
    admin_client.post("/admin/runs/run/?q=Testco", ticked)
    assert "No sustained speed measured" in client.get("/drives/").text


def test_a_maintainers_view_is_never_shared(client, admin_user):
    run = make_run(make_drive(), published=False)
    client.force_login(admin_user, "django.contrib.auth.backends.ModelBackend")
    assert client.get(run.get_absolute_url()).status_code == 200
    client.cookies.clear()
    assert client.get(run.get_absolute_url()).status_code == 404


def test_a_crawler_pushes_out_no_popular_page(rf):
    made = []
    ask = page_cache.page_cache(lambda request: made.append(request.path) or HttpResponse())
    for address in ["/", "/", *(f"/drives/?page={number}" for number in range(400)), "/"]:
        ask(rf.get(address))
    assert made.count("/") == 1


@pytest.mark.parametrize("wait_seconds", [30, 0])
def test_new_pages_take_turns_for_a_while_and_popular_ones_do_not(rf, monkeypatch, wait_seconds):
    stamp, begun, may_finish = ["old"], threading.Event(), threading.Event()

    def view(request):
        if request.path == "/slow/":
            begun.set()
            assert may_finish.wait(30)
        return HttpResponse(stamp[0])

    monkeypatch.setattr(page_cache, "current_stamp", lambda: stamp[0])
    monkeypatch.setattr(page_cache, "LONGEST_WAIT_SECONDS", wait_seconds)
    ask = page_cache.page_cache(view)
    assert [ask(rf.get("/")).text for _ in "12"] == ["old", "old"]
    stamp[0] = "new"
    with ThreadPoolExecutor() as crawler:
        crawler.submit(ask, rf.get("/slow/"))
        assert begun.wait(30)
        second = crawler.submit(ask, rf.get("/second/"))
        assert ask(rf.get("/")).text == "new"
        has_waited = not wait([second], 0.05 if wait_seconds else 20).done
        may_finish.set()
    assert (has_waited, second.result().text) == (bool(wait_seconds), "new")


def test_readers_of_a_tracked_link_share_one_page(client, django_assert_max_num_queries):
    make_drive()
    first = client.get("/drives/?fbclid=first-reader&kind=ssd&utm_source=news")
    assert "first-reader" not in first.text
    with django_assert_max_num_queries(1):
        assert client.get("/drives/?kind=ssd&fbclid=second-reader").content == first.content


def test_waiting_readers_share_a_page_but_never_one_begun_before_a_change(rf, monkeypatch):
    stamp, made = ["old"], []
    looks, begun, may_finish = threading.Semaphore(0), threading.Event(), threading.Event()

    def read_stamp():
        seen = stamp[0]
        looks.release()
        return seen

    def view(request):
        made.append(shown := stamp[0])
        begun.set()
        assert may_finish.wait(30)
        # The catalog never stands still.
        stamp[0] += " and newer"
        return HttpResponse(shown)

    monkeypatch.setattr(page_cache, "current_stamp", read_stamp)
    ask = page_cache.page_cache(view)
    with ThreadPoolExecutor(6) as readers:
        first = readers.submit(ask, rf.get("/"))
        assert begun.wait(30)
        stamp[0] = "new"
        later = [readers.submit(ask, rf.get("/")) for _ in range(5)]
        assert all(looks.acquire(timeout=30) for _ in range(2 + len(later)))
        may_finish.set()
    assert first.result().text == "old"
    assert {each.result().text for each in later} == {"new and newer"}
    assert len(made) == 2
