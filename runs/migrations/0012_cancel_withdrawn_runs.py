from django.apps.registry import Apps
from django.db import migrations


def cancel_withdrawn_runs(apps: Apps, schema_editor: object) -> None:
    """Release 0.1.0 left a withdrawn run in its host's queue."""
    runs = apps.get_model("runs", "Run").objects
    runs.filter(state="queued", published=False).update(state="cancelled")


class Migration(migrations.Migration):
    dependencies = [("runs", "0011_list_filters")]

    operations = [migrations.RunPython(cancel_withdrawn_runs, migrations.RunPython.noop)]
