"""Stand-ins for the characters that a terminal's encoding may lack."""

import codecs
import io
import sys

ERROR_HANDLER = "benchcatalog.stand_in"
# One character for one, so that the columns of a table stay straight.
STAND_INS = dict(zip("▁▂▃▄▅▆▇█µ–…“”°", '_.:-=+*#u-.""o', strict=True))


def allow_any_encoding() -> None:
    codecs.register_error(ERROR_HANDLER, _stand_in)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors=ERROR_HANDLER)


def _stand_in(error: UnicodeError) -> tuple[str, int]:
    if not isinstance(error, UnicodeEncodeError):
        raise error
    lacking = error.object[error.start : error.end]
    return "".join(STAND_INS.get(character, "?") for character in lacking), error.end
