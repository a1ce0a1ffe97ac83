"""`make bench`: every speed target beside its baseline. docs/speed.md describes the method."""

import argparse
import os
import shutil
import sys
import tempfile
from pathlib import Path
from pkgutil import resolve_name

import django

from benchmarks.report import hardware, table

# Named, not imported, because some need Django to be set up first.
BENCHMARKS = {
    "windowed": "benchmarks.analysis:windowed_log",
    "per-io": "benchmarks.analysis:per_io_log",
    "sweep": "benchmarks.importing:sweep",
    "archive": "benchmarks.archive:ten_drives",
    "spreadsheet": "benchmarks.spreadsheets:large_imports",
    "comparison": "benchmarks.pages:comparison",
    "growth": "benchmarks.pages:growth",
    "load": "benchmarks.load:repeat_views",
    "crowd": "benchmarks.crowd:link_goes_round",
    "first-page": "benchmarks.first_page:make_run",
    "overhead": "benchmarks.overhead:against_plain_fio",
    "worker": "benchmarks.footprint:worker_cpu",
    "idle": "benchmarks.footprint:idle_memory",
}


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(BENCHMARKS))
    names = parser.parse_args().names or list(BENCHMARKS)
    if unknown := [name for name in names if name not in BENCHMARKS]:
        parser.error(f"{unknown[0]} is none of {', '.join(BENCHMARKS)}")
    rows = []
    with tempfile.TemporaryDirectory(prefix="benchcatalog-bench-") as scratch:
        _set_up_django(Path(scratch, "data"))
        for name in names:
            print(f"Measuring {name}…", file=sys.stderr)
            (folder := Path(scratch, name)).mkdir()
            rows += resolve_name(BENCHMARKS[name])(folder)
            shutil.rmtree(folder)
    print(f"{table(rows)}\n\n{hardware()}")
    return 0 if all(row.met for row in rows) else 1


def _set_up_django(data_dir: Path) -> None:
    """With default settings, and never on the catalog that this shell may be pointed at."""
    for name in list(os.environ):
        if name.startswith("BENCHCATALOG_") or name in ("DATABASE_URL", "REDIS_URL"):
            del os.environ[name]
    os.environ.update(
        BENCHCATALOG_DATA_DIR=str(data_dir),
        DJANGO_SETTINGS_MODULE="benchcatalog.settings",
        # As the product sets it. Idle BLAS threads would count against the baselines.
        OPENBLAS_NUM_THREADS="1",
    )
    django.setup()


if __name__ == "__main__":
    sys.exit(main())
