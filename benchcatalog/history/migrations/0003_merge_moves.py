from typing import Any

from django.db import migrations


def merge_moves(apps: Any, schema_editor: Any) -> None:
    """A move was two entries in a row: one under the old drive, and one under the new."""
    moves = apps.get_model("history", "Edit").objects.filter(what__startswith="moved ")
    firsts: dict[tuple[str, str], Any] = {}
    for edit in list(moves.order_by("id")):
        if first := firsts.pop((edit.who, edit.what), None):
            edit.former_drive_id = first.drive_id
            edit.save()
            first.delete()
        else:
            firsts[edit.who, edit.what] = edit


class Migration(migrations.Migration):
    dependencies = [("history", "0002_moves_once")]

    operations = [migrations.RunPython(merge_moves, migrations.RunPython.noop)]
