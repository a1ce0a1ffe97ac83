"""The signals that ask a command to stop."""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

# As a shell reports a command that a signal ended.
SIGNAL_EXIT_BASE = 128
# Windows has no SIGPIPE.
BROKEN_PIPE_EXIT_CODE = SIGNAL_EXIT_BASE + 13
# Of a closed window. On Windows, it is also that of Ctrl-Break.
HANG_UP = signal.Signals["SIGBREAK" if sys.platform == "win32" else "SIGHUP"]


@dataclass
class Signals:
    # Of the last one that came.
    number: int = 0

    def stop_reason(self) -> str:
        return "Stopped by a signal." if self.number else ""

    @contextmanager
    def noting(self) -> Iterator[None]:
        """No exception, so that a second Ctrl-C cannot break into the tidying up."""

        def note(number: int, _: object) -> None:
            self.number = number

        numbers = [signal.SIGINT, signal.SIGTERM]
        if signal.getsignal(HANG_UP) != signal.SIG_IGN:  # As under nohup.
            numbers.append(HANG_UP)
        before = {number: signal.signal(number, note) for number in numbers}
        try:
            yield
        finally:
            for number, handler in before.items():
                signal.signal(number, handler)
