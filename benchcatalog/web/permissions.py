"""Permissions: anyone reads, maintainers write, and a host's token serves only its worker."""

import logging
from typing import TYPE_CHECKING

from django.conf import settings
from django.contrib.admin.views.decorators import staff_member_required
from django.contrib.auth.models import AnonymousUser
from django.http import HttpRequest
from rest_framework.authentication import BaseAuthentication, get_authorization_header
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.permissions import SAFE_METHODS, BasePermission
from rest_framework.request import Request
from rest_framework.throttling import AnonRateThrottle

from benchcatalog.web.exporting import is_export
from runs.models import Host
from runs.models.hosts import TOKEN_PREFIX, token_digest

maintainer_required = staff_member_required(login_url="login")


if TYPE_CHECKING:
    from rest_framework.views import APIView

log = logging.getLogger(__name__)


class HostTokenAuthentication(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[AnonymousUser, Host] | None:
        header = get_authorization_header(request)
        if not header.isascii():
            raise AuthenticationFailed("Invalid token.")
        scheme, _, token = header.decode().partition(" ")
        if scheme.lower() != "token" or not token.startswith(TOKEN_PREFIX):
            return None
        if not (host := Host.objects.filter(token_digest=token_digest(token)).first()):
            raise AuthenticationFailed("Invalid token.")
        return AnonymousUser(), host

    def authenticate_header(self, request: Request) -> str:
        return "Token"


class MaintainerOrReadOnly(BasePermission):
    def has_permission(self, request: Request, view: "APIView") -> bool:
        return request.method in SAFE_METHODS or request.user.is_staff


class IsHost(BasePermission):
    def has_permission(self, request: Request, view: "APIView") -> bool:
        return isinstance(request.auth, Host)


class PublicRateThrottle(AnonRateThrottle):
    scope = "public"

    def allow_request(self, request: Request, view: "APIView") -> bool:
        try:
            return is_export(request) or super().allow_request(request, view)
        except Exception as error:
            # Redis and the file cache have errors of their own, and none may stop a read.
            log.warning("Rate limits are off while their store fails: %s", type(error).__name__)
            return True


def client_address(request: HttpRequest) -> str:
    """Only the entries that our own proxies added to X-Forwarded-For are believed."""
    forwarded = request.headers.get("X-Forwarded-For", "").split(",")
    if settings.PROXY_COUNT and forwarded[-1]:
        return str(forwarded[-min(settings.PROXY_COUNT, len(forwarded))].strip())
    return str(request.META.get("REMOTE_ADDR", ""))
