"""Addresses of static files that change when the files do, and plotly's script."""

import gzip
import zlib
from functools import cache
from importlib.metadata import distribution
from pathlib import Path

from django.contrib.staticfiles import finders
from django.http import HttpRequest, HttpResponse
from django.templatetags.static import static
from django.urls import reverse
from django.views.decorators.cache import cache_control

A_YEAR_SECONDS = 365 * 86_400


@cache
def asset_url(name: str) -> str:
    return f"{static(name)}?v={zlib.crc32(Path(str(finders.find(name))).read_bytes()):x}"


@cache
def plotly_url() -> str:
    return f"{reverse('plotly')}?v={distribution('plotly').version}"


@cache
def _compressed_plotly() -> bytes:
    script = distribution("plotly").locate_file("plotly/package_data/plotly.min.js")
    return gzip.compress(Path(str(script)).read_bytes(), compresslevel=6)


@cache_control(public=True, max_age=A_YEAR_SECONDS, immutable=True)
def plotly_script(request: HttpRequest) -> HttpResponse:
    """From the installed package, compressed once: it is 4.7 MB."""
    headers = {"Content-Type": "text/javascript; charset=utf-8", "Vary": "Accept-Encoding"}
    if "gzip" in request.headers.get("Accept-Encoding", ""):
        return HttpResponse(_compressed_plotly(), headers=headers | {"Content-Encoding": "gzip"})
    return HttpResponse(gzip.decompress(_compressed_plotly()), headers=headers)
