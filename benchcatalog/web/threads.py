"""The pool of threads that do the requests' work, while one for each connection only waits.

So a slow client holds up nobody, while database connections and the memory that pages take
stay as few and as small as with a handful of clients.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from django.core.handlers.wsgi import get_script_name
from django.db import close_old_connections
from django.http import HttpRequest, HttpResponse
from django.urls import set_script_prefix

Handler = Callable[[HttpRequest], HttpResponse]
Result = TypeVar("Result")

WORKING_THREADS = 4
QUICK_THREADS = 2

# Their threads start on first use, which is after gunicorn has forked.
_working_threads = ThreadPoolExecutor(WORKING_THREADS, "working")
_quick_threads = ThreadPoolExecutor(QUICK_THREADS, "quick")


def use_thread_pool(get_response: Handler) -> Handler:
    """Earlier middleware and streamed replies use the database only through `in_thread_pool`."""
    return lambda request: in_thread_pool(get_response, request)


def in_thread_pool(work: Callable[[HttpRequest], Result], request: HttpRequest) -> Result:
    return _in_pool(_working_threads, work, request)


def in_quick_pool(work: Callable[[HttpRequest], Result], request: HttpRequest) -> Result:
    """For one small query, which must not queue up behind whole pages."""
    return _in_pool(_quick_threads, work, request)


def _in_pool(
    pool: ThreadPoolExecutor, work: Callable[[HttpRequest], Result], request: HttpRequest
) -> Result:
    if not request.META.get("wsgi.multithread"):
        return work(request)
    return pool.submit(_work_on, request, work).result()


def _work_on(request: HttpRequest, work: Callable[[HttpRequest], Result]) -> Result:
    """Django does these around a request, but for the connection's thread only."""
    set_script_prefix(get_script_name(request.META))
    close_old_connections()
    try:
        return work(request)
    finally:
        close_old_connections()
