"""Maintainers' API tokens."""

import secrets

from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from knox.crypto import hash_token
from knox.models import AuthToken
from knox.settings import CONSTANTS

from benchcatalog.pages.manage.access import maintainer_required
from benchcatalog.pages.manage.turns import secret_of_form, session_turn

TOKENS_MADE = "tokens made"


@maintainer_required
@never_cache
def tokens(request: HttpRequest) -> HttpResponse:
    new_token, within_reach = None, _tokens_within_reach(request)
    if key := request.POST.get("revoke"):
        key = key.replace("\0", "")
        within_reach.filter(token_key=key).delete()
        if AuthToken.objects.filter(token_key=key).exists():
            messages.warning(request, "Only an owner can revoke someone else's token.")
        else:
            messages.success(request, "The token is revoked.")
        return redirect("manage-tokens")
    if request.method == "POST" and not (new_token := _token_of_form(request)):
        messages.info(request, "That form's token has been revoked, and no other was made.")
        return redirect("manage-tokens")
    context = {
        "new_token": new_token,
        "form_key": secrets.token_hex(),
        "tokens": within_reach.select_related("user").order_by("created"),
    }
    return render(request, "manage/tokens.html", context)


def _tokens_within_reach(request: HttpRequest) -> QuerySet[AuthToken]:
    """An owner sees and revokes everyone's, and other maintainers their own."""
    everyones: QuerySet[AuthToken] = AuthToken.objects.all()
    return everyones if request.user.is_superuser else everyones.filter(user=request.user)


def _token_of_form(request: HttpRequest) -> str | None:
    """However often a form is sent, it gives one token, until that is revoked."""
    token = secret_of_form(request)
    digest, token_key = hash_token(token), token[: CONSTANTS.TOKEN_KEY_LENGTH]
    with session_turn(request):
        if token_key not in (made := request.session.get(TOKENS_MADE, [])):
            AuthToken(digest=digest, token_key=token_key, user=request.user).save()
            request.session[TOKENS_MADE] = [*made, token_key]
    return token if AuthToken.objects.filter(digest=digest).exists() else None
