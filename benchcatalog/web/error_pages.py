"""The pages for errors, and for a form that fails Django's CSRF check."""

import sys

from django.core.exceptions import DisallowedHost, TooManyFilesSent
from django.http import HttpRequest, HttpResponse
from django.middleware.csrf import REASON_NO_CSRF_COOKIE
from django.shortcuts import render
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.cache import never_cache

from benchcatalog.web.errors import TOO_MANY_FILES, outage_refusal, plain_error, plain_refusal

STALE = (
    "Nothing was changed. A form stops working when you log in from another tab, "
    "or when its cookie is gone. Open it afresh and send it again."
)
NO_COOKIE = (
    "Nothing was changed. Your browser did not send the cookie that goes with this form. "
    "Allow cookies for this site, then open the form afresh and send it again."
)
FOREIGN = (
    "Nothing was changed, because the form seems to come from another site. If it came from this "
    "one, its proxy must pass on Host and X-Forwarded-Proto, and BENCHCATALOG_PROXY_COUNT be set."
)
LOGGED_IN = "You logged in after this form was opened, perhaps in another tab."


@never_cache
def stale_form(request: HttpRequest, reason: str = "") -> HttpResponse:
    context = {
        "heading": "This form is out of date",
        "message": NO_COOKIE if reason == REASON_NO_CSRF_COOKIE else STALE,
        # Not the address that it was sent to, which may take nothing but a POST.
        "next_url": _on_this_site(request, request.headers.get("Referer", "")),
        "next_label": "Open the form again",
    }
    if reason.startswith(("Origin", "Referer")):
        context |= {"heading": "This form was refused", "message": FOREIGN}
    elif request.user.is_staff and request.path in (reverse("login"), reverse("admin:login")):
        context = {
            "heading": f"You are already logged in as {request.user}",
            "message": LOGGED_IN,
            "next_url": _on_this_site(request, request.POST.get("next", "")),
            "next_label": "Carry on",
        }
    return render(request, "stale_form.html", context, status=403)


def _on_this_site(request: HttpRequest, url: str) -> str:
    return url if url_has_allowed_host_and_scheme(url, request.get_host()) else reverse("manage")


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    causes: dict[type, str] = {
        DisallowedHost: "This name for the site is not in BENCHCATALOG_ALLOWED_HOSTS.",
        TooManyFilesSent: TOO_MANY_FILES,
    }
    message = causes.get(type(exception), "The request could not be understood.")
    return plain_error(request, 400, "bad_request", message)


def forbidden(request: HttpRequest, exception: Exception) -> HttpResponse:
    message = "You may not do this. Accounts are managed by owners, under Manage, Accounts."
    return plain_error(request, 403, "permission_denied", message)


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    if request.path.startswith("/api/"):
        return plain_error(request, 404, "not_found", "There is nothing at this address.")
    return render(request, "404.html", status=404)


def server_error(request: HttpRequest) -> HttpResponse:
    """Django calls this while it handles the error, be that a view's or a middleware's."""
    if refusal := outage_refusal(sys.exception()):
        return plain_refusal(request, refusal)
    message = "Something went wrong on our side, and it has been logged. Please try again soon."
    return plain_error(request, 500, "server_error", message)
