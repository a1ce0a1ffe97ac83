"""An older check has no public copy, so its pages go on showing the files as they were sent."""

from typing import Any

from django.db import migrations


def name_entries(apps: Any, schema_editor: Any) -> None:
    checks = apps.get_model("checks.Check").objects
    for pk in list(checks.values_list("pk", flat=True)):
        files = checks.values_list("files", flat=True).get(pk=pk)
        checks.filter(pk=pk).update(files=[each | {"entry": each["name"]} for each in files])


class Migration(migrations.Migration):
    dependencies = [("checks", "0002_slips")]
    operations = [
        migrations.RemoveField(model_name="check", name="private_texts"),
        migrations.RunPython(name_entries, migrations.RunPython.noop),
    ]
