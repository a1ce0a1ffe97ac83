import re
from datetime import timedelta

import pytest
from django.contrib.auth.models import Permission, User
from django.core.exceptions import PermissionDenied
from django.test import Client
from django.utils import timezone
from knox.models import AuthToken
from rest_framework.test import APIClient

from benchcatalog.accounts.maintainers import (
    ensure_maintainer,
    issue_token,
    remove_maintainer,
    setup_path,
)
from benchcatalog.accounts.models import Invitation
from tests.forms import inputs_of

pytestmark = pytest.mark.django_db
PAGE = "/manage/maintainers/"
PASSWORD = "a long enough phrase"


def join(link, name):
    browser = Client()
    passwords = {"new_password1": PASSWORD, "new_password2": PASSWORD}
    return browser, browser.post(link, {"username": name} | passwords)


def invite(owner, form=None, **fields):
    reply = owner.post(PAGE, (form or inputs_of(owner.get(PAGE))) | {"guest": "Someone"} | fields)
    return (found := re.search(r"/manage/setup/\?key=\w+", reply.text)) and found[0]


def is_in(browser):
    return browser.get("/manage/").status_code == 200


@pytest.fixture
def owner():
    return join(setup_path(), "ada")[0]


def test_an_invited_maintainer_may_do_everything_to_the_catalog_but_not_to_people(owner):
    guest, _ = join(invite(owner), "cy")
    for path in (
        "/manage/drives/add/",
        "/admin/drives/drive/add/",
        "/admin/drives/exchangerate/add/",
    ):
        assert guest.get(path).status_code == 200
    assert guest.get("/admin/auth/user/").status_code == 403
    assert not invite(guest)
    guest.post(f"{PAGE}{User.objects.get(username='ada').pk}/remove/")
    assert is_in(owner)
    assert not ensure_maintainer("cy").is_superuser
    assert invite(join(invite(owner, as_owner="True"), "di")[0])


def test_a_link_makes_one_maintainer_however_often_either_form_is_sent(owner):
    form = inputs_of(owner.get(PAGE))
    link = invite(owner, form)
    assert (invite(owner, form), link[-64:] in str(list(Invitation.objects.values()))) == (
        link,
        False,
    )
    assert [is_in(join(link, name)[0]) for name in ("cy", "cy", "di", "ada")] == [
        True,
        True,
        False,
        False,
    ]
    assert (invite(owner, form), User.objects.count()) == (None, 2)


def test_a_link_takes_over_nobodys_account(owner):
    ensure_maintainer("script")
    link = invite(owner)
    for name in ("script", "Script"):
        assert "already has this name" in join(link, name)[1].text
    assert is_in(join(link, "cy")[0])


def test_a_revoked_or_expired_link_is_dead(owner):
    revoked = invite(owner)
    owner.post(PAGE, {"revoke": Invitation.objects.last().digest})
    assert join(revoked, "cy")[1].status_code == 404
    expired = invite(owner)
    Invitation.objects.update(expires_at=timezone.now() - timedelta(seconds=1))
    assert join(expired, "cy")[1].status_code == 404


def test_removal_ends_logins_tokens_and_invitations_for_good(owner):
    guest, _ = join(invite(owner, as_owner="True"), "cy")
    user, their_link = User.objects.get(username="cy"), invite(guest)
    script = APIClient(headers={"Authorization": f"Token {issue_token(user)}"})
    assert [owner.post(f"{PAGE}{user.pk}/remove/").status_code for _ in "12"] == [302, 302]
    assert (is_in(guest), join(their_link, "di")[1].status_code) == (False, 404)
    with pytest.raises(PermissionDenied):
        remove_maintainer(User.objects.get(username="ada"), by=user)
    assert is_in(join(invite(owner), "cy")[0])
    assert (is_in(guest), script.get("/api/v1/").status_code) == (False, 401)


def test_the_only_owner_cannot_lock_themselves_out(owner):
    pk = User.objects.get().pk
    admin = f"/admin/auth/user/{pk}/"
    owner.post(f"{PAGE}{pk}/remove/")
    ticks = ("is_active", "is_staff", "is_superuser")
    form = inputs_of(owner.get(f"{admin}change/"))
    assert owner.post(f"{admin}change/", {k: v for k, v in form.items() if k not in ticks}).url
    owner.post(f"{admin}password/", {"usable_password": "false", "unset-password": "1"})
    owner.post(f"{admin}delete/", {"post": "yes"})
    owner.post(
        "/admin/auth/user/", {"action": "delete_selected", "_selected_action": pk, "post": "yes"}
    )
    assert invite(owner)


def test_no_setup_link_opens_again_once_one_was_used():
    used, earlier = setup_path(), setup_path()
    join(used, "ada")
    User.objects.all().delete()
    assert [join(link, "cy")[1].status_code for link in (used, earlier)] == [404, 404]
    assert is_in(join(setup_path(), "cy")[0])


def test_an_account_from_the_admin_is_a_maintainers_and_any_other_is_told_so(owner, client):
    passwords = {"password1": PASSWORD, "password2": PASSWORD, "usable_password": "true"}
    owner.post("/admin/auth/user/add/", {"username": "cy"} | passwords)
    User.objects.create_user("di", password=PASSWORD)
    told = client.post("/manage/login/", {"username": "di", "password": PASSWORD})
    assert "not a maintainer" in told.text
    client.post("/manage/login/", {"username": "cy", "password": PASSWORD})
    assert is_in(client)


def test_a_password_is_changed_on_the_site(owner):
    new = dict.fromkeys(["new_password1", "new_password2"], "another long phrase")
    owner.post("/manage/password/", {"old_password": PASSWORD} | new)
    assert (User.objects.get().check_password("another long phrase"), is_in(owner)) == (True, True)


def test_a_token_for_a_removed_name_makes_no_owner(owner):
    remove_maintainer(ensure_maintainer("script"), by=User.objects.get(username="ada"))
    again = ensure_maintainer("script")
    assert (again.is_active, again.is_staff, again.is_superuser) == (True, True, False)


def test_a_refusal_in_the_admin_says_why(owner):
    reply = join(invite(owner), "cy")[0].get("/admin/auth/user/")
    assert (reply.status_code, "managed by owners" in reply.text) == (403, True)


def test_only_an_owner_sees_and_revokes_the_tokens_of_others(owner):
    guest, _ = join(invite(owner), "cy")
    keys = {name: issue_token(ensure_maintainer(name))[:15] for name in ("ada", "cy")}
    page = guest.get("/manage/tokens/").text
    assert (keys["ada"] in page, keys["cy"] in page) == (False, True)
    refused = guest.post("/manage/tokens/", {"revoke": keys["ada"]}, follow=True)
    assert "Only an owner" in refused.text
    owner.post("/manage/tokens/", {"revoke": keys["cy"]})
    assert [token.user.username for token in AuthToken.objects.all()] == ["ada"]
    guest.post("/manage/tokens/", {"revoke": issue_token(ensure_maintainer("cy"))[:15]})
    assert AuthToken.objects.count() == 1


def test_no_permission_opens_the_accounts_to_one_who_is_no_owner(owner):
    guest, _ = join(invite(owner), "cy")
    User.objects.get(username="cy").user_permissions.set(Permission.objects.all())
    ada = User.objects.get(username="ada").pk
    for path in (f"auth/user/{ada}/change", "auth/group", "knox/authtoken", "axes/accesslog"):
        assert owner.get(f"/admin/{path}/").status_code == 200
        assert guest.get(f"/admin/{path}/").status_code == 403


def test_a_former_owner_cannot_come_back_by_their_own_invitation(owner):
    link = invite(owner, as_owner="True")
    User.objects.update(is_superuser=False)
    assert join(link, "ada-again")[1].status_code == 404
    assert not User.objects.filter(is_superuser=True).exists()
