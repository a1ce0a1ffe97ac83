"""The page for a form that fails Django's CSRF check."""

from django.http import HttpRequest, HttpResponse
from django.middleware.csrf import REASON_NO_CSRF_COOKIE
from django.shortcuts import render
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.cache import never_cache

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
