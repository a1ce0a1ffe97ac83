"""gunicorn, run in this process."""

import os
import sys

from django.conf import settings
from gunicorn.app.wsgiapp import WSGIApplication

from benchcatalog.serving.web_worker import WebWorker

# A thread starts only when a client needs it, and only waits: see benchcatalog.http.turns.
# With a socket and a file for each, these stay under the usual limit of 1,024 open files.
THREADS_PER_WEB_PROCESS = 300
CONNECTIONS_PER_WEB_PROCESS = 400


def run_web_server(bind: str) -> None:
    # gunicorn imports from the folder that it starts in, and runs any gunicorn.conf.py there.
    os.chdir(settings.FILE_UPLOAD_TEMP_DIR)
    sys.argv = [
        *("gunicorn", "benchcatalog.wsgi", "--preload", "--log-level=warning"),
        f"--bind={bind}",
        f"--workers={settings.WEB_PROCESSES}",
        f"--worker-class={WebWorker.__module__}.{WebWorker.__name__}",
        f"--worker-connections={CONNECTIONS_PER_WEB_PROCESS}",
        f"--threads={THREADS_PER_WEB_PROCESS}",
        # gunicorn waits this long for idle browser connections too, which Ctrl-C would feel.
        "--graceful-timeout=2",
        "--no-control-socket",
    ]
    WSGIApplication().run()
