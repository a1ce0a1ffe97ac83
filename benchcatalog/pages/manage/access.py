"""Logging in, the first maintainer, and API tokens."""

import secrets
from typing import Any

from django.contrib import messages
from django.contrib.admin.views.decorators import staff_member_required
from django.contrib.auth import authenticate, login
from django.contrib.auth.forms import SetPasswordForm
from django.contrib.auth.models import User
from django.db import transaction
from django.forms import CharField
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.crypto import salted_hmac
from django.views.decorators.cache import never_cache
from knox.crypto import hash_token
from knox.models import AuthToken
from knox.settings import CONSTANTS

from benchcatalog.maintainers import ensure_maintainer, is_setup_key, nobody_can_log_in, opens_setup
from benchcatalog.pages.manage.turns import session_turn
from drives.locks import lock_table

TOKENS_MADE = "tokens made"
maintainer_required = staff_member_required(login_url="login")


class FirstMaintainerForm(SetPasswordForm):  # type: ignore[type-arg]
    username = CharField(label="Name", max_length=150, validators=[User.username_validator])
    field_order = ["username"]

    def __init__(self, data: Any) -> None:
        super().__init__(User(), data)
        self.fields["new_password1"].label = "Password"
        self.fields["new_password1"].help_text = "At least 8 characters, and not a common one."
        self.fields["new_password2"].label = "Password again"
        self.fields["new_password2"].help_text = ""


@never_cache
def setup(request: HttpRequest) -> HttpResponse:
    key = request.GET.get("key", "")
    form = FirstMaintainerForm(request.POST or None)
    if opens_setup(key):
        if not form.is_valid():
            return render(request, "manage/setup.html", {"form": form})
        _make_first_maintainer(form)
    elif not (is_setup_key(key) and form.is_valid()):
        raise Http404
    # The second request of a double click finds the maintainer made, and only logs in.
    name, password = form.cleaned_data["username"], form.cleaned_data["new_password1"]
    if not (user := authenticate(request, username=name, password=password)):
        raise Http404
    login(request, user)
    return redirect("manage")


@transaction.atomic
def _make_first_maintainer(form: FirstMaintainerForm) -> None:
    lock_table(User)
    if nobody_can_log_in():
        form.user = ensure_maintainer(form.cleaned_data["username"])
        form.save()


@maintainer_required
@never_cache
def tokens(request: HttpRequest) -> HttpResponse:
    new_token = None
    if key := request.POST.get("revoke"):
        AuthToken.objects.filter(token_key=key).delete()
        messages.success(request, "The token is revoked.")
        return redirect("manage-tokens")
    if request.method == "POST" and not (new_token := _token_of_form(request)):
        messages.info(request, "That form's token has been revoked, and no other was made.")
        return redirect("manage-tokens")
    context = {
        "new_token": new_token,
        "form_key": secrets.token_hex(),
        "tokens": AuthToken.objects.select_related("user").order_by("created"),
    }
    return render(request, "manage/tokens.html", context)


def _token_of_form(request: HttpRequest) -> str | None:
    """However often a form is sent, it gives one token, until that is revoked.

    A browser shows only the second reply to a double click, so that must hold the token too.
    It is therefore made from the form's random key, which the site does not keep.
    """
    form_key = request.POST.get("form_key") or secrets.token_hex()
    token = salted_hmac(str(request.session.session_key), form_key, algorithm="sha256").hexdigest()
    digest, token_key = hash_token(token), token[: CONSTANTS.TOKEN_KEY_LENGTH]
    with session_turn(request):
        if token_key not in (made := request.session.get(TOKENS_MADE, [])):
            AuthToken(digest=digest, token_key=token_key, user=request.user).save()
            request.session[TOKENS_MADE] = [*made, token_key]
    return token if AuthToken.objects.filter(digest=digest).exists() else None
