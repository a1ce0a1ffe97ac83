"""What is known about a run beyond fio's files."""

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
# Only a worker reads a drive's temperature.
STATED_CONDITIONS = [name for name in CONDITIONS if name != "temperatures"]
