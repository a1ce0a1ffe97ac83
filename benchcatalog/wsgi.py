import gc
import os
from importlib import import_module

from django.core.wsgi import get_wsgi_application
from django.urls import get_resolver

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "benchcatalog.settings")
application = get_wsgi_application()
# Import the views before gunicorn forks, so that its workers share that memory.
get_resolver().check()
# Or each worker would spend a third of a second on this while its first readers wait.
import_module("benchcatalog.web.assets").compressed_plotly()
# Garbage collection writes to every object that it visits, which would unshare it again.
gc.freeze()
