"""The site's settings, with an empty reply at the depth at which the page cache answers."""

from benchcatalog.settings import *  # noqa: F403
from benchcatalog.settings import MIDDLEWARE

MIDDLEWARE.insert(
    MIDDLEWARE.index("benchcatalog.web.page_cache.page_cache"),
    "benchmarks.empty_reply.empty_reply",
)
