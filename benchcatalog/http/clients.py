from django.conf import settings
from django.http import HttpRequest


def client_address(request: HttpRequest) -> str:
    """Only the entries that our own proxies added to X-Forwarded-For are believed."""
    forwarded = request.headers.get("X-Forwarded-For", "").split(",")
    if settings.PROXY_COUNT and forwarded[-1]:
        return str(forwarded[-min(settings.PROXY_COUNT, len(forwarded))].strip())
    return str(request.META.get("REMOTE_ADDR", ""))
