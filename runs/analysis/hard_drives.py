"""What the analysis cannot know from a curve alone: that the drive has no flash cache."""

from runs.analysis.figures import MeasurementFigures
from runs.fio.warnings import WarningCode


def comes_in_waves(figures: MeasurementFigures) -> bool:
    return any(each["code"] == WarningCode.WAVES for each in figures["warnings"])


def as_hard_drive(figures: MeasurementFigures) -> MeasurementFigures:
    """A hard drive's waves come from its platters, so their first fall ends no cache."""
    if not (comes_in_waves(figures) and (curve := figures["curve"])):
        return figures
    return figures | {
        "curve": curve
        | {
            "cliff": None,
            "burst_bytes_per_second": None,
            "sustained_bytes_per_second": curve["mean_bytes_per_second"],
            "latency_before_cliff_seconds": None,
            "latency_after_cliff_seconds": None,
        }
    }
