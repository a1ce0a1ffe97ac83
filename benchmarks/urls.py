from django.http import HttpRequest, HttpResponse
from django.urls import path

from benchcatalog import urls


def empty(request: HttpRequest) -> HttpResponse:
    return HttpResponse()


# First, and where the page cache does not look, so that it pays for neither a search nor a miss.
urlpatterns = [path("healthz/empty", empty), *urls.urlpatterns]
