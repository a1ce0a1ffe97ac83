"""Addresses of static files that change when the files do, and plotly's script."""

import gzip
import zlib
from functools import cache
from importlib.metadata import distribution
from pathlib import Path

from django.contrib.staticfiles import finders
from django.http import FileResponse, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect
from django.templatetags.static import static
from django.urls import reverse
from django.views.decorators.cache import cache_control

A_YEAR_SECONDS = 365 * 86_400


@cache
def asset_url(name: str) -> str:
    return f"{static(name)}?v={zlib.crc32(Path(str(finders.find(name))).read_bytes()):x}"


def favicon(request: HttpRequest) -> HttpResponse:
    """Browsers ask for this when they show a picture or a file, which names no icon."""
    return redirect(asset_url("icon.svg"))


@cache
def plotly_url() -> str:
    return f"{reverse('plotly')}?v={distribution('plotly').version}"


@cache
def _plotly_path() -> Path:
    return Path(str(distribution("plotly").locate_file("plotly/package_data/plotly.min.js")))


@cache
def compressed_plotly() -> bytes:
    return gzip.compress(_plotly_path().read_bytes(), compresslevel=6, mtime=0)


@cache_control(public=True, max_age=A_YEAR_SECONDS, immutable=True)
def plotly_script(request: HttpRequest) -> HttpResponseBase:
    """From the installed package. It is 4.7 MB, so it is compressed once and no reply copies it."""
    headers = {
        "Content-Type": "text/javascript; charset=utf-8",
        "Vary": "Accept-Encoding",
        "ETag": f'W/"{plotly_url()}"',
    }
    if "gzip" not in request.headers.get("Accept-Encoding", ""):
        return FileResponse(_plotly_path().open("rb"), headers=headers)
    return HttpResponse(compressed_plotly(), headers=headers | {"Content-Encoding": "gzip"})
