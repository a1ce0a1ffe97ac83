"""Every route against every kind of caller, in one table."""

from copy import deepcopy

import pytest
from django.contrib.auth.models import User
from django.db import transaction
from django.urls import URLResolver, get_resolver, resolve
from django.utils import timezone
from knox.models import AuthToken
from rest_framework.test import APIClient

from benchcatalog.accounts.maintainers import ensure_maintainer, issue_token, setup_path
from benchcatalog.articles.models import Article
from benchcatalog.articles.photo_cleaning import CleanPhoto
from benchcatalog.articles.photos import store_photo
from benchcatalog.visitors.models import Check, Offer
from drives.models import ExchangeRate
from runs.hosts import orders
from runs.models import Host
from tests.benchcatalog.visitors.steps import analysing_in_this_process, checked, offer
from tests.catalog import make_device, make_drive, make_run
from tests.logs import LOG_NAME, cliff_log

pytestmark = pytest.mark.django_db

CALLERS = ("anonymous", "host", "other host", "token", "login")
ALL = set(CALLERS)
MAINTAINERS = {"token", "login"}
LOGIN = {"login"}
API = "/api/v1/"
CHECK_PAGES = ["/check/{key}/", "/check/{key}/offer/", "/check/{key}/files/1/"]
OFFER = "/manage/offers/{offer}/"
DRIVE_PAGES = "/manage/drives/{drive}/"
EDITING_PAGES = [
    *(DRIVE_PAGES + page for page in ("edit/", "delete/", "price/{price}/")),
    *(f"{DRIVE_PAGES}price/{{price}}/delete/", "/manage/rates/USD/delete/"),
    *("/manage/drives/add/", "/manage/rates/", "/manage/password/", f"/manage/upload/{'0' * 32}/"),
    *("/manage/maintainers/", "/manage/maintainers/1/remove/"),
]
TABLE = {
    "GET": {
        **dict.fromkeys(
            [
                *("/", "/drives/", "/drives/{drive}/", "/compare/", "/value/", "/runs/"),
                *(
                    "/runs/{run}/",
                    "/runs/{queued}/",
                    "/hosts/bench/",
                    "/method/",
                    "/feed.atom",
                    "/robots.txt",
                    "/favicon.ico",
                ),
                *(
                    "/sitemap.xml",
                    "/sitemap-drives.xml",
                    "/plotly.js",
                    "/healthz",
                    "/manage/login/",
                ),
                *("/about/", "/articles/", "/articles/out/", "articles/", "articles/out/"),
                *("/drives/{drive}/charts/write-cliff.svg", "runs/{run}/archive/"),
                *("", "drives/", "drives/{drive}/", "drives/{drive}/prices/", "prices/"),
                "drives/{drive}/samples/",
                *("drives/{drive}/copy-time/", "prices/{price}/", "exchange-rates/"),
                *("exchange-rates/USD/", "hosts/", "hosts/bench/", "runs/", "runs/{run}/"),
                *("measurements/", "measurements/{measurement}/", "files/{file}/", "rankings/"),
                *(
                    "measurements/{measurement}/curve/",
                    "compare/?drive={drive}",
                    "schema/",
                    "docs/",
                ),
            ],
            ALL,
        ),
        **dict.fromkeys(
            [
                *("runs/{hidden}/", "files/{hidden_file}/", "hosts/hidden/"),
                *("articles/draft/", "runs/{hidden}/archive/"),
                *("measurements/{hidden_measurement}/curve/", "hosts/bench/orders/{order}/"),
            ],
            MAINTAINERS,
        ),
        **dict.fromkeys(
            [
                *("/runs/{hidden}/", "/runs/{hidden}/?csv=write-cliff", "/admin/", "/manage/"),
                *("/articles/draft/", "/runs/{hidden}/charts/write-cliff.svg", "/hosts/hidden/"),
                *("/manage/site/", "/manage/articles/new/", "/manage/articles/{draft}/"),
                *("/manage/tokens/", "/manage/upload/", "/manage/spreadsheet/", "/manage/hosts/"),
                *("/manage/drives.csv", "/manage/drives.xlsx", "/manage/runs/{run}/"),
                *(
                    "/manage/drives/{drive}/price/",
                    "/manage/hosts/bench/",
                    "/manage/hosts/bench/queue/",
                    "/manage/hosts/bench/token/",
                    "/manage/runs/{queued}/retry/",
                    "/manage/runs/{queued}/resume/",
                    "/hosts/hidden/",
                ),
            ],
            LOGIN,
        ),
        "/manage/setup/": set(),
        "/photos/{photo}": ALL,
        "/photos/{unused_photo}": LOGIN,
        **dict.fromkeys(["changes/", "catalog.zip"], ALL),
        **dict.fromkeys([*EDITING_PAGES, "/manage/history/", f"{DRIVE_PAGES}history/"], LOGIN),
        **dict.fromkeys(["/check/", *CHECK_PAGES, "checks/{key}/"], ALL),
        **dict.fromkeys(["/manage/offers/", OFFER, f"{OFFER}files/1/"], LOGIN),
        # Its number opens a check to nobody.
        **dict.fromkeys(["/check/{check}/", "checks/{check}/"], frozenset()),
    },
    "POST": {
        **dict.fromkeys(
            [
                *("drives/", "drives/{drive}/prices/", "exchange-rates/", "hosts/", "runs/"),
                *("hosts/bench/runs/", "hosts/bench/token/", "runs/{run}/reanalyse/"),
                *("runs/{queued}/cancel/", "runs/{run}/release/", "runs/{run}/retry/"),
                "hosts/bench/orders/{order}/cancel/",
                "hosts/bench/orders/{order}/resume/",
            ],
            MAINTAINERS,
        ),
        **{
            f"/manage/runs/{{run}}/{action}/": LOGIN
            for action in (
                *("withdraw", "publish", "unpin", "reanalyse"),
                *("cancel", "cancel-suite", "release"),
            )
        },
        **{
            f"worker/runs/{{queued}}/{call}/": {"host"} for call in ("claim", "heartbeat", "result")
        },
        "worker/report/": {"host", "other host"},
        "/manage/hosts/bench/token/": LOGIN,
        "/manage/runs/{run}/pick/": LOGIN,
        "/manage/runs/{run}/pin/": LOGIN,
        **dict.fromkeys(
            ["/manage/site/", "/manage/articles/new/", "/manage/articles/{draft}/"], LOGIN
        ),
        "/manage/logout/": ALL,
        **dict.fromkeys(["/check/", "checks/"], ALL),
        **{f"/check/{{key}}/{step}/": ALL for step in ("drive", "offer", "withdraw", "delete")},
        OFFER: LOGIN,
        "prices/": MAINTAINERS,
        **dict.fromkeys(EDITING_PAGES, LOGIN),
    },
    "PUT": dict.fromkeys(["drives/{drive}/", "exchange-rates/USD/"], MAINTAINERS),
    "PATCH": dict.fromkeys(
        ["drives/{drive}/", "exchange-rates/USD/", "hosts/bench/", "runs/{run}/"], MAINTAINERS
    ),
    "DELETE": dict.fromkeys(
        ["drives/{drive}/", "prices/{price}/", "exchange-rates/USD/", "hosts/bench/token/"],
        MAINTAINERS,
    )
    | {"checks/{key}/": ALL, "checks/{check}/": set()},
}
ROWS = [
    (method, path if path.startswith("/") else API + path, allowed)
    for method, paths in TABLE.items()
    for path, allowed in paths.items()
]


@pytest.fixture
def ids(settings):
    settings.VISITOR_UPLOADS = True
    drive = make_drive(price="10")
    run = make_run(drive)
    hidden = make_run(drive, {LOG_NAME: cliff_log(slow=51)}, "hidden", published=False)
    device = make_device(problem="It holds data.", remedy="wipefs --all /dev/SERIAL-bay1")
    (queued,) = orders.queue_runs(device, drive, ["random-read"], rest_seconds=0)
    ExchangeRate.objects.create(currency="USD", rate=1)
    with analysing_in_this_process():
        key = checked({LOG_NAME: cliff_log(slow=52)})["id"]
    offer(f"/check/{key}/", drive)
    written = {"headline": "A", "text": "B", "updated_at": timezone.now()}
    Article.objects.create(slug="out", published=True, published_at=timezone.now(), **written)
    photo, unused = (store_photo(CleanPhoto(content, "png", 1, 1)) for content in (b"a", b"b"))
    photo.articles.add(Article.objects.get(slug="out"))
    return {
        "photo": photo.name,
        "unused_photo": unused.name,
        "key": key,
        "check": Check.objects.get().pk,
        "offer": Offer.objects.get().pk,
        "draft": Article.objects.create(slug="draft", **written).pk,
        "drive": drive.slug,
        "price": drive.prices.get().pk,
        "queued": queued.pk,
        "order": queued.order_key,
        "run": run.pk,
        "file": run.files.get().pk,
        "measurement": run.measurements.get().pk,
        "hidden": hidden.pk,
        "hidden_file": hidden.files.get().pk,
        "hidden_measurement": hidden.measurements.get().pk,
    }


def client_of(caller):
    client = APIClient()
    if caller == "login":
        client.force_login(ensure_maintainer("ada"), "django.contrib.auth.backends.ModelBackend")
    elif caller == "token":
        client.credentials(HTTP_AUTHORIZATION=f"Token {issue_token(ensure_maintainer('ada'))}")
    elif caller != "anonymous":
        token = Host.objects.named("bench" if caller == "host" else "other").issue_token()
        client.credentials(HTTP_AUTHORIZATION=f"Token {token}")
    return client


@pytest.mark.parametrize("caller", CALLERS)
def test_each_route_admits_only_its_callers(caller, ids):
    admitted, client = set(), client_of(caller)
    first_cookies = client.cookies
    for method, path, _ in ROWS:
        # Nothing that one request changes, such as a logout, may reach the next.
        client.cookies = deepcopy(first_cookies)
        with transaction.atomic():
            reply = client.generic(method, path.format(**ids))
            transaction.set_rollback(True)
        assert reply.status_code in (200, 201, 202, 204, 302, 400, 401, 403, 404, 409), path
        if reply.status_code not in (401, 403, 404) and "login/?next" not in reply.get(
            "Location", ""
        ):
            admitted.add((method, path))
    assert admitted == {(method, path) for method, path, allowed in ROWS if caller in allowed}


def views_in(patterns):
    for each in patterns:
        if not isinstance(each, URLResolver):
            yield each.callback
        elif each.app_name != "admin":
            yield from views_in(each.url_patterns)


def test_the_table_leaves_no_route_out(ids):
    tried = [(m.lower(), resolve(path.format(**ids).partition("?")[0]).func) for m, path, _ in ROWS]
    for view in views_in(get_resolver().url_patterns):
        methods = {method for method, tried_view in tried if tried_view is view}
        assert methods, view
        if hasattr(view, "actions"):
            assert methods >= set(view.actions) & set(view.cls.http_method_names) - {"head"}, view


def test_withdrawn_runs_and_serial_numbers_are_in_no_public_reply(ids):
    for method, path, allowed in ROWS:
        if method == "GET" and allowed == ALL and "plotly" not in path:
            text = APIClient().get(path.format(**ids)).getvalue().decode(errors="replace")
            assert "SERIAL-" not in text, path
            assert f"/runs/{ids['hidden']}/" not in text, path
    assert ids["hidden"] not in [
        run["id"] for run in APIClient().get(f"{API}runs/").json()["results"]
    ]
    assert APIClient().get(f"{API}measurements/").json()["count"] == 1
    assert "SERIAL-bay1" in client_of("token").get(f"{API}hosts/bench/").text


def test_tokens_are_stored_hashed_and_can_be_revoked():
    token = issue_token(ensure_maintainer("ada"))
    client = APIClient(headers={"Authorization": f"Token {token}"})
    host_token = client.post(f"{API}hosts/", {"name": "bench"}).json()["token"]
    assert token not in str(list(AuthToken.objects.values()))
    assert (
        host_token not in str(list(Host.objects.values())) + client.get(f"{API}hosts/bench/").text
    )
    client.delete(f"{API}hosts/bench/token/")
    client_of("login").post(
        "/manage/tokens/", {"revoke": AuthToken.objects.get().token_key}, "multipart"
    )
    for revoked in (token, host_token):
        assert (
            APIClient().get(API, headers={"Authorization": f"Token {revoked}"}).status_code == 401
        )


def test_a_login_needs_the_csrf_token_to_write():
    client = APIClient(enforce_csrf_checks=True)
    client.force_login(ensure_maintainer("ada"), "django.contrib.auth.backends.ModelBackend")
    assert client.post(f"{API}hosts/", {"name": "bench"}).status_code == 403


def test_logins_are_throttled(client):
    User.objects.create_superuser("ada", password="right")
    statuses = [
        client.post("/manage/login/", {"username": "ada", "password": password}).status_code
        for password in ["wrong"] * 5 + ["right"]
    ]
    assert statuses == [200] * 4 + [429] * 2


def test_the_setup_link_makes_one_maintainer(client):
    link, password = setup_path(), "a long enough phrase"
    assert client.get(f"{link}x").status_code == 404
    client.post(link, {"username": "ada", "new_password1": password, "new_password2": password})
    assert client.get("/manage/").status_code == 200
    assert client.get(link).status_code == 404
