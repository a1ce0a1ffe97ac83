import signal
from collections.abc import Iterator
from contextlib import contextmanager

STOP_SIGNALS = (signal.SIGTERM, signal.SIGHUP)


@contextmanager
def cleaning_up_if_stopped() -> Iterator[None]:
    """Python ends at once on these signals. This unwinds first, as Ctrl-C does."""

    def stop(number: int, _: object) -> None:
        # A closing terminal sends two, and the second must not cut the cleaning short.
        for each in fatal:
            signal.signal(each, signal.SIG_IGN)
        raise SystemExit(f"Stopped by {signal.Signals(number).name}.")

    # Under nohup, SIGHUP stays ignored.
    fatal = [each for each in STOP_SIGNALS if signal.getsignal(each) == signal.SIG_DFL]
    for each in fatal:
        signal.signal(each, stop)
    try:
        yield
    finally:
        for each in fatal:
            signal.signal(each, signal.SIG_DFL)
