"""The page for a host's token, safe from double clicks and stale pages."""

import secrets

from django.conf import settings
from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.crypto import salted_hmac
from django.views.decorators.cache import never_cache

from benchcatalog.web.permissions import maintainer_required
from runs.models import Host
from runs.models.hosts import TOKEN_PREFIX, token_digest
from runs.models.runs import HOLDING_STATES
from runs.rankings.revision import mark_changed


@maintainer_required
@never_cache
def change_token(request: HttpRequest, name: str) -> HttpResponse:
    """A GET asks. A POST acts, but only on the token that its page asked about."""
    if request.method == "POST":
        return _change(request, name)
    host = get_object_or_404(Host, name=name)
    context = {
        "host": host,
        "running": host.runs.listed().in_states(*HOLDING_STATES).first(),
        "version": _version(host),
        "form_key": new_form_key(),
    }
    return render(request, "manage/host_token_change.html", context)


@transaction.atomic
def _change(request: HttpRequest, name: str) -> HttpResponse:
    host = get_object_or_404(Host.objects.select_for_update(no_key=True), name=name)
    revoking = "revoke" in request.POST
    if not revoking and (repeat := show_again(request)):
        return repeat
    if revoking and not host.token_digest:
        messages.success(request, "The host's token is revoked.")
    elif request.POST.get("version") != _version(host):
        messages.warning(request, "The token has changed since that page, so nothing was done.")
    elif revoking:
        host.revoke_token()
        mark_changed()
        messages.success(request, "The host's token is revoked.")
    else:
        return issue_and_show(request, host)
    return redirect("manage-host", name)


def new_form_key() -> str:
    return secrets.token_hex(16)


def issue_and_show(request: HttpRequest, host: Host) -> HttpResponse:
    token = host.issue_token(_secret(request))
    mark_changed()
    return _token_page(request, host, token)


def show_again(request: HttpRequest) -> HttpResponse | None:
    """The token that this very form has already made, while it is still valid."""
    token = TOKEN_PREFIX + _secret(request)
    host = Host.objects.filter(token_digest=token_digest(token)).first()
    return _token_page(request, host, token) if host else None


def _secret(request: HttpRequest) -> str:
    """The same for a form that is sent twice in one login, though no token is stored."""
    form_key = request.POST.get("form_key") or new_form_key()
    sent = (request.session.session_key, request.path, request.POST.get("name"), form_key)
    return salted_hmac("host token", repr(sent), algorithm="sha256").hexdigest()


def _version(host: Host) -> str:
    return host.token_changed_at.isoformat() if host.token_changed_at else "first"


def _token_page(request: HttpRequest, host: Host, token: str) -> HttpResponse:
    context = {
        "host": host,
        "token": token,
        "server": request.build_absolute_uri("/"),
        "site_has_redis": bool(settings.REDIS_URL),
    }
    return render(request, "manage/host_token.html", context)
