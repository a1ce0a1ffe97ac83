import pytest

from tests.catalog import make_drive, make_run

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
    drive.prices.create(amount=12)
    assert "€12.00" in client.get("/drives/").text
    run = make_run(drive)
    assert client.get(run.get_absolute_url()).status_code == 200
    run.published = False
    run.save()
    assert client.get(run.get_absolute_url()).status_code == 404


def test_a_maintainers_view_is_never_shared(client, admin_user):
    run = make_run(make_drive(), published=False)
    client.force_login(admin_user, "django.contrib.auth.backends.ModelBackend")
    assert client.get(run.get_absolute_url()).status_code == 200
    client.cookies.clear()
    assert client.get(run.get_absolute_url()).status_code == 404
