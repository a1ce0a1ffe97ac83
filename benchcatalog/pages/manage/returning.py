"""Going back to the page that a maintainer came from."""

from urllib.parse import urlsplit

from django.http import HttpRequest, QueryDict
from django.utils.http import url_has_allowed_host_and_scheme


def is_own_path(address: str) -> bool:
    return address.startswith("/") and url_has_allowed_host_and_scheme(address, None)


def way_back(request: HttpRequest, **changes: str) -> str | None:
    """The address in `?next=`. The other parameters are what its form held, and go back to it."""
    carried = request.GET.copy()
    if not is_own_path(address := carried.pop("next", [""])[-1]):
        return None
    parts = urlsplit(address)
    query = QueryDict(parts.query, mutable=True)
    for name, value in (carried.dict() | changes).items():
        query[name] = str(value)
    return parts._replace(query=query.urlencode()).geturl()
