from drives.units import format_speed
from runs.models import Run


def verdict_of(run: Run) -> str:
    if speed := run.sustained_bytes_per_second:
        return f"{run.status}, {format_speed(speed)} sustained"
    return "counts for its test" if run.sound else run.status
