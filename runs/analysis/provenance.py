from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from runs.analysis.figures import Note


@dataclass(frozen=True)
class Provenance:
    """What travels with a figure to wherever it is shown."""

    host: str = ""
    measured_on: date | None = None
    began_empty: bool = False
    caveats: Sequence[Note] = ()
    credit: str = ""


def credit_line(credit: str, licence: str) -> str:
    return f"{credit} ({licence})" if credit and licence else credit or licence
