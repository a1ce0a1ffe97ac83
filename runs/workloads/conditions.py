"""What is known about a run beyond fio's files."""

import re
from dataclasses import dataclass, field, fields


@dataclass
class Conditions:
    """A worker notes these and an uploader may state them. Unknown is None or empty.

    Each is a column of `Run` under the same name.
    """

    # "device" or "file"
    target: str = ""
    trimmed: bool | None = None
    rest_seconds: int | None = None
    filled_first: bool | None = None
    controller: str = ""
    behind_raid: bool | None = None
    link_speed: str = ""
    link_below_best: bool | None = None
    firmware: str = ""
    # Pairs of seconds and °C.
    temperatures: list[tuple[float, float]] = field(default_factory=list)
    # False where the disk's identity may be a card reader's or an enclosure's.
    identity_is_own: bool | None = None
    # The same for as long as one medium stays in its reader.
    insertion: str = ""
    # The disk that a test host's directory is on, if it is one that can be identified.
    disk_model: str = ""
    disk_bytes: int | None = None

    @property
    def began_empty(self) -> bool:
        """True only where that is known."""
        if self.filled_first is not None:
            return not self.filled_first
        return self.trimmed is True

    @property
    def highest_celsius(self) -> float | None:
        return max((celsius for _, celsius in self.temperatures), default=None)


CONDITIONS = [each.name for each in fields(Conditions)]
NOTED_BY_WORKERS = ["temperatures", "identity_is_own", "insertion", "disk_model", "disk_bytes"]
STATED_CONDITIONS = [name for name in CONDITIONS if name not in NOTED_BY_WORKERS]


def names_raid(controller: str) -> bool:
    """For a run that names its controller, but does not say whether that is a RAID."""
    name = controller.lower()
    passes_through = re.search(r"\b(no|non|not|without|hba|jbod|ahci|it|vmd)\b|pass.?thr", name)
    return bool(re.search(r"raid|smart ?array|\bperc\b", name)) and not passes_through
