"""Gives old measurements a test by their pattern, which serves until they are analysed again."""

from typing import Any

from django.db import migrations

TESTS_BY_PATTERN = {
    "write": "sustained-write",
    "read": "sequential-read",
    "randread": "random-read",
    "randwrite": "random-write",
    "randrw": "mixed-consistency",
}


def guess(figures: dict[str, Any]) -> str:
    workload = figures["workload"]
    if workload["direct"] is False or workload["engine"] == "null":
        return "other"
    if workload["pattern"] is None and figures["write"] and not figures["read"]:
        return "sustained-write"
    return TESTS_BY_PATTERN.get(workload["pattern"], "other")


def guess_tests(apps: Any, schema_editor: Any) -> None:
    rows = apps.get_model("runs.Measurement").objects
    for run_id in list(rows.order_by("run").values_list("run", flat=True).distinct()):
        for pk, figures in list(rows.filter(run=run_id).values_list("pk", "figures")):
            test = guess(figures)
            rows.filter(pk=pk).update(test=test, figures=figures | {"test": test})


class Migration(migrations.Migration):
    dependencies = [("runs", "0003_tests_and_findings")]
    operations = [migrations.RunPython(guess_tests, migrations.RunPython.noop)]
