"""The site's settings, with one more address: the empty view."""

from benchcatalog.settings import *  # noqa: F403

ROOT_URLCONF = "benchmarks.urls"
