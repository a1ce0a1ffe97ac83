"""What both import commands say of a run."""

from drives.units import format_speed
from runs.management.conditions import option_of
from runs.models import Run


def verdict_of(run: Run) -> str:
    if speed := run.sustained_bytes_per_second:
        return f"{run.status}, {format_speed(speed)} sustained"
    return "counts for its test" if run.sound else run.status


def not_saved(field_names: list[str], run: Run) -> str:
    options = ", ".join(map(option_of, field_names))
    return f"The new details were not saved: {options}. Correct the run at /manage/runs/{run.pk}/."
