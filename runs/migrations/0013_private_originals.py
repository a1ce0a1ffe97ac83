"""Takes out of public view all that came from the names and texts in owners' files.

The figures stay. The next analysis, which upkeep asks for, makes each run's public copy.
"""

import re
from posixpath import dirname
from typing import Any

from django.db import migrations, models

# Findings are told from these names.
STEP = re.compile(
    r"cache-by-fill-\d{1,2}|cache-recovery-(start|\d-after-\d{1,6}s)|verify-(write|read)"
)
ENGINE = re.compile(r"p?v?sync2?|(lib|posix|windows)aio|io_uring(_cmd)?|mmap|null|spdk")
LOG_IN_MESSAGE = re.compile(
    r"(?s)^.*(?= is cut short in line \d+; the rest is missing\.$)"
    r"|(?<=^Time restarts in ).*(?=\. Its \d+ parts)"
)


def nameless(notes: list[dict[str, str]]) -> list[dict[str, str]]:
    return [each | {"message": LOG_IN_MESSAGE.sub("One log", each["message"])} for each in notes]


def hide_names(apps: Any) -> None:
    """A restore calls this too, before it commits."""
    runs = apps.get_model("runs.Run").objects.filter(origin="owner")
    for pk in list(runs.values_list("pk", flat=True)):
        run = runs.get(pk=pk)
        runs.filter(pk=pk).update(
            picked_measurement=rename_measurements(run),
            job_files={},
            skipped=[],
            error=run.error and "The owner's files could not be analysed.",
            reasons=nameless(run.reasons),
            caveats=nameless(run.caveats),
            tried_version=0,
        )


def rename_measurements(run: Any) -> str:
    """Returns the new name of the picked one."""
    picked = ""
    folders: dict[str, int] = {}
    for measurement in run.measurements.order_by("position").defer("series_blob"):
        figures, number = measurement.figures, measurement.position + 1
        old_name = figures["name"]
        if not STEP.fullmatch(old_name):
            figures["name"] = f"measurement {number}"
        if run.picked_measurement in (old_name, f"{old_name}, {figures['drive_label']}"):
            picked = picked or run.picked_measurement.replace(old_name, figures["name"], 1)
        # Whether two writes contradict each other depends on whether they share a folder.
        folder = folders.setdefault(dirname(figures["file"] or ""), len(folders) + 1)
        figures["file"] = f"folder-{folder}/file-{number}"
        figures["warnings"] = nameless(figures["warnings"])
        if (engine := figures["workload"]["engine"]) and not ENGINE.fullmatch(engine):
            figures["workload"]["engine"] = "external"
        measurement.save(update_fields=["figures"])
    return picked


def hide_originals(apps: Any, schema_editor: Any) -> None:
    hide_names(apps)
    apps.get_model("runs.RawFile").objects.filter(run__origin="owner").update(private=True)


class Migration(migrations.Migration):
    dependencies = [("runs", "0012_cancel_withdrawn_runs")]
    operations = [
        migrations.RemoveConstraint(model_name="rawfile", name="one_file_per_name"),
        migrations.AddField(
            model_name="rawfile", name="private", field=models.BooleanField(default=False)
        ),
        migrations.AddConstraint(
            model_name="rawfile",
            constraint=models.UniqueConstraint(
                fields=("run", "private", "name"), name="one_file_per_name"
            ),
        ),
        migrations.RunPython(hide_originals, migrations.RunPython.noop),
    ]
