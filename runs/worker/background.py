"""Work that repeats beside a run."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

logger = logging.getLogger(__name__)


@contextmanager
def repeating(
    action: Callable[[], object], seconds: float, *, wait_first: bool = False
) -> Iterator[None]:
    """Call the action in a thread until the block ends. No failure of it ends either."""
    ended = threading.Event()

    def repeat() -> None:
        if wait_first:
            ended.wait(seconds)
        while not ended.is_set():
            try:
                action()
            except Exception:
                logger.exception("Background work failed and will be tried again.")
            ended.wait(seconds)

    # Not joined: a call stuck on a silent site or drive must not hold up the run's end.
    threading.Thread(target=repeat, daemon=True).start()
    try:
        yield
    finally:
        ended.set()
