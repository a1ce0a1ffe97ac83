import os

from django.core.wsgi import get_wsgi_application
from django.urls import get_resolver

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "benchcatalog.settings")
application = get_wsgi_application()
# Import the views before gunicorn forks, so that its workers share that memory.
get_resolver().check()
