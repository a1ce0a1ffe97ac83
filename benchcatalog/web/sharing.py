"""A page's charts as pictures, at addresses below the page's own, and text to paste them with."""

import re
import threading
from collections.abc import Mapping
from dataclasses import dataclass
from hashlib import sha256
from typing import Any

from django.core.cache import caches
from django.http import Http404, HttpRequest, HttpResponse
from django.urls import Resolver404, resolve
from django.utils import timezone
from django.utils.cache import add_never_cache_headers, patch_cache_control
from django.views.decorators.http import require_safe

from benchcatalog.charts.description import Chart
from benchcatalog.charts.renderers.picture import Imprint, as_png, chart_image, preview_image
from benchcatalog.web.errors import plain_error
from benchcatalog.web.exporting import is_export, published_url
from benchcatalog.web.identity import SiteIdentity
from benchcatalog.web.permissions import PublicRateThrottle

# A visitor's check is private, so it is not among these.
SHARED_PAGES = {"home", "drive", "compare", "value", "run", "article"}
# A PNG takes ten times as long as an SVG, so on the most numerous pages an export has only these.
EXPORTED_PNGS = {"drive": ("write-cliff",), "compare": ("write-cliff",), "run": ()}
PREVIEW = "preview"
KEEP_SECONDS = 600
WAIT_SECONDS = 0.5
# So that drawing never takes all of a process's working threads.
_drawing = threading.BoundedSemaphore(2)


@dataclass(frozen=True)
class Preview:
    """What a link to the page shows. Its picture has the first of the page's charts."""

    title: str
    summary: str


class _PictureThrottle(PublicRateThrottle):
    scope = "pictures"
    rate = "30/min"


class _AllPicturesThrottle(_PictureThrottle):
    rate = "300/min"

    def get_ident(self, request: Any) -> str:
        return "everyone"


@require_safe
def picture(request: HttpRequest, page: str, slug: str, ending: str) -> HttpResponse:
    """Has the page's own view make its charts, so that picture and page cannot differ."""
    try:
        match = resolve(f"/{page}")
    except Resolver404 as error:
        raise Http404 from error
    if match.view_name not in SHARED_PAGES:
        raise Http404
    response: HttpResponse = match.func(request, *match.args, **match.kwargs)
    return response


def wants_picture(request: HttpRequest) -> bool:
    return request.resolver_match is not None and request.resolver_match.view_name == "picture"


def pictured_chart(request: HttpRequest) -> str | None:
    """The slug of the one chart that is asked for. A page or its preview may need any."""
    slug = request.resolver_match.kwargs.get("slug") if request.resolver_match else None
    return slug if wants_picture(request) and slug != PREVIEW else None


def picture_response(
    request: HttpRequest, charts: Mapping[str, Chart], sharing: "Sharing", *, simulated: bool
) -> HttpResponse:
    asked = request.resolver_match.kwargs if request.resolver_match else {}
    if asked["slug"] == PREVIEW and (preview := sharing.preview):
        first = next(iter(charts.values()), None)
        imprint = _imprint(published_url(request, sharing.url), simulated=simulated)
        image = preview_image(preview.title, preview.summary, first, imprint)
    elif chart := charts.get(asked["slug"]):
        address = published_url(request, sharing.url_of(chart))
        image = chart_image(chart, _imprint(address, simulated=simulated))
    else:
        raise Http404
    if asked["ending"] == "svg":
        response = HttpResponse(image, "image/svg+xml; charset=utf-8")
    else:
        response = _png_response(request, image, keep=True)
    if response.status_code == 200 and not request.user.is_authenticated:
        patch_cache_control(response, max_age=KEEP_SECONDS)
    return response


def private_picture_response(request: HttpRequest, chart: Chart) -> HttpResponse:
    """It is kept nowhere, and does not give away the address of its page."""
    source = f"a private result on {request.get_host()}"
    response = _png_response(request, chart_image(chart, _imprint(source)), keep=False)
    add_never_cache_headers(response)
    return response


def _imprint(address: str, *, simulated: bool = False) -> Imprint:
    short = re.sub("^https?://", "", address)
    return Imprint(SiteIdentity.current().name, short, timezone.localdate(), simulated)


def _png_response(request: Any, image: str, *, keep: bool) -> HttpResponse:
    """Kept by its contents, so that it is drawn again only when it would look different."""
    key = sha256(image.encode()).hexdigest()
    if not (png := caches["pictures"].get(key)):
        for throttle in (_PictureThrottle(), _AllPicturesThrottle()):
            if not throttle.allow_request(request, None):  # type: ignore[arg-type]
                return _busy(request, 429)
        if not _drawing.acquire(timeout=WAIT_SECONDS):
            return _busy(request, 503)
        try:
            png = as_png(image)
        finally:
            _drawing.release()
        if keep:
            caches["pictures"].set(key, png)
    return HttpResponse(png, "image/png")


def _busy(request: HttpRequest, status: int) -> HttpResponse:
    message = "Too many new pictures have been asked for. Try again in a minute."
    response = plain_error(request, status, "throttled", message)
    response["Retry-After"] = "60"
    add_never_cache_headers(response)
    return response


@dataclass(frozen=True)
class Sharing:
    """The addresses of one page and of its pictures."""

    page_url: str
    query: str
    preview: Preview | None
    # The page that will still have these charts tomorrow, if that is another.
    lasting: "Sharing | None" = None
    # The charts that come as PNG as well as SVG, if not all do.
    png_slugs: tuple[str, ...] | None = None

    @classmethod
    def of(
        cls, request: HttpRequest, preview: Preview | None, query: str, lasting_path: str | None
    ) -> "Sharing | None":
        match, query = request.resolver_match, f"?{query}" if query else ""
        if not match or match.view_name not in {*SHARED_PAGES, "picture"}:
            return None
        path = f"/{match.kwargs['page']}" if wants_picture(request) else request.path
        page_url = request.build_absolute_uri(path)
        if not lasting_path:
            png_slugs = EXPORTED_PNGS.get(match.view_name) if is_export(request) else None
            return cls(page_url, query, preview, png_slugs=png_slugs)
        return cls(
            page_url, "", preview, cls(request.build_absolute_uri(lasting_path), query, None)
        )

    @property
    def url(self) -> str:
        return self.page_url + self.query

    @property
    def preview_url(self) -> str:
        return self._picture_url(PREVIEW, "png")

    def url_of(self, chart: Chart) -> str:
        """A browser unfolds the page as far as the chart that an address names."""
        return f"{(self.lasting or self).url}#chart-{chart.slug}"

    def of_chart(self, chart: Chart) -> dict[str, str]:
        png, svg = ((self.lasting or self)._picture_url(chart.slug, end) for end in ("png", "svg"))
        has_png = self.png_slugs is None or chart.slug in self.png_slugs
        image = png if has_png else svg
        url = self.url_of(chart)
        # Pasted elsewhere, these signs in a drive's name would be read as markup.
        alt = re.sub(r"""[][<>"&\\`]""", "", chart.title)
        return {
            "png": png if has_png else "",
            "svg": svg,
            "markdown": f"[![{alt}]({image})]({url})",
            "bbcode": f"[url={url}][img]{image}[/img][/url]",
            "html": f'<a href="{url}"><img src="{image}" alt="{alt}" width="800"></a>'.replace(
                "&", "&amp;"
            ),
        }

    def _picture_url(self, slug: str, ending: str) -> str:
        return f"{self.page_url}charts/{slug}.{ending}{self.query}"
