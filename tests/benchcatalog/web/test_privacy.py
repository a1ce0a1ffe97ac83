import pytest

from tests.catalog import make_drive, make_run

pytestmark = pytest.mark.django_db


def test_replies_to_a_token_or_a_session_are_private(api, client, admin_client):
    run = make_run(make_drive())
    download = f"/api/v1/files/{run.files.get().pk}/"
    for path in (f"/api/v1/runs/{run.pk}/", download, run.get_absolute_url()):
        assert "private" not in client.get(path).get("Cache-Control", "")
        for sender in (api, admin_client):
            first = sender.get(path)
            unchanged = sender.get(path, headers={"If-None-Match": first["ETag"]})
            assert first["Cache-Control"] == unchanged["Cache-Control"] == "private"


def test_plotlys_script_is_the_same_for_everyone(admin_client):
    assert admin_client.get("/plotly.js")["Cache-Control"].startswith("public, max-age=")
