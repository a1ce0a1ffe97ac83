from typing import Any

from django.db import migrations

from runs.hosts.fills import unfilled_run_ids


def withdraw_unreadable_uploads(apps: Any, schema_editor: Any) -> None:
    unread = apps.get_model("runs", "Run").objects.filter(device=None, analysis_version=None)
    unread.filter(published=True).exclude(error="").update(published=False, publish_when_read=True)


def note_unfilled_disks(apps: Any, schema_editor: Any) -> None:
    runs = apps.get_model("runs", "Run").objects.all()
    for run_id in unfilled_run_ids(runs):
        runs.filter(pk=run_id).update(filled_first=False)


class Migration(migrations.Migration):
    dependencies = [("runs", "0016_units_and_disks")]

    operations = [
        migrations.RunPython(withdraw_unreadable_uploads, migrations.RunPython.noop),
        migrations.RunPython(note_unfilled_disks, migrations.RunPython.noop),
    ]
