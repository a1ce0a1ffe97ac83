"""Changes the catalog from another connection in the middle of a backup. Runs in `shell`."""

from concurrent.futures import ThreadPoolExecutor

from django.conf import settings
from django.core.management import call_command
from django.db import connection

from benchcatalog.operations.backup.writing import write_backup
from runs.ingest.corrections import delete_runs
from runs.models import Run
from tests.catalog import make_drive, make_run
from tests.production.sample import fill_catalog


def back_up_during(change, name):
    changes = [change]

    def before_the_runs_are_read(execute, sql, *more):
        if 'FROM "runs_run"' in sql and changes:
            with ThreadPoolExecutor() as other:
                other.submit(changes.pop()).result()
        return execute(sql, *more)

    with connection.execute_wrapper(before_the_runs_are_read):
        manifest = write_backup(settings.DATA_DIR / name)
    assert not changes
    print(manifest.summary(), manifest.damage)


def main():
    call_command("migrate", verbosity=0)
    fill_catalog()
    back_up_during(lambda: make_run(make_drive()), "added.zip")
    back_up_during(lambda: delete_runs(Run.objects.all()), "deleted.zip")
