"""The pages of maintainers and their API tokens, where an owner also invites and removes them."""

import secrets

from django import forms
from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from knox.crypto import hash_token
from knox.models import AuthToken
from knox.settings import CONSTANTS

from benchcatalog.accounts.maintainers import INVITATION_LIFETIME, maintainers, remove_maintainer
from benchcatalog.accounts.models import Invitation
from benchcatalog.web.forms import locked_session, secret_of_form
from benchcatalog.web.permissions import maintainer_required

OWNERS_ONLY = "Only an owner can invite and remove maintainers, so nothing was done."
TOKENS_MADE = "tokens made"


class InvitationForm(forms.ModelForm[Invitation]):
    class Meta:
        model = Invitation
        fields = ["guest", "as_owner"]
        labels = {"as_owner": "As"}
        widgets = {"as_owner": forms.Select(choices=[(False, "Maintainer"), (True, "Owner")])}


@maintainer_required
@never_cache
def people(request: HttpRequest) -> HttpResponse:
    if request.method == "POST" and not request.user.is_superuser:
        messages.warning(request, OWNERS_ONLY)
        return redirect("manage-maintainers")
    if digest := request.POST.get("revoke"):
        return _revoke(request, digest)
    form, link = InvitationForm(request.POST or None), None
    if form.is_valid():
        link, form = _invite(request, form), InvitationForm()
    context = {
        "form": form,
        "form_key": secrets.token_hex(),
        "link": link,
        "maintainers": maintainers(),
        "invitations": Invitation.objects.open().exclude(invited_by=""),
    }
    return render(request, "manage/maintainers.html", context)


def _invite(request: HttpRequest, form: InvitationForm) -> str | None:
    key = secret_of_form(request)
    Invitation.objects.issue(
        key, INVITATION_LIFETIME, invited_by=request.user.get_username(), **form.cleaned_data
    )
    if not Invitation.objects.with_key(key).open().filter(**form.cleaned_data).exists():
        messages.info(request, "That form has already made its link. Use the fresh one below.")
        return None
    return request.build_absolute_uri(reverse("setup", query={"key": key}))


def _revoke(request: HttpRequest, digest: str) -> HttpResponse:
    invitations = Invitation.objects.filter(digest=digest.replace("\0", ""))
    invitations.revoke()
    if used := invitations.exclude(used_by="").first():
        messages.warning(request, f"That link has already been used, by {used.used_by}.")
    else:
        messages.success(request, "The link no longer works.")
    return redirect("manage-maintainers")


@maintainer_required
@never_cache
def remove(request: HttpRequest, pk: int) -> HttpResponse:
    """A GET asks, and a POST removes."""
    if not request.user.is_superuser:
        messages.warning(request, OWNERS_ONLY)
    elif not (user := maintainers().filter(pk=pk).first()):
        messages.info(request, "That maintainer has been removed.")
    elif user == request.user:
        messages.warning(request, "You cannot remove yourself. Another owner can.")
    elif request.method == "POST":
        remove_maintainer(user, by=request.user)
        messages.success(request, f"{user} is no longer a maintainer.")
    else:
        context = {
            "title": f"Remove {user}?",
            "intro": "Their password, API tokens and open invitations stop working at once. "
            "Their runs and prices stay. You can invite them again under the same name.",
            "action": "Remove",
            "cancel_url": reverse("manage-maintainers"),
        }
        return render(request, "manage/form.html", context)
    return redirect("manage-maintainers")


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
    with locked_session(request):
        if token_key not in (made := request.session.get(TOKENS_MADE, [])):
            AuthToken(digest=digest, token_key=token_key, user=request.user).save()
            request.session[TOKENS_MADE] = [*made, token_key]
    return token if AuthToken.objects.filter(digest=digest).exists() else None
