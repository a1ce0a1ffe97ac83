"""The short-lived process that analyses one check. It has no Django, no database and no secret.

Its standard input is the visitor's zip. It prints JSON, and writes fio's files to a second zip.
"""

import json
import os
import resource
import signal
import sys
from contextlib import suppress
from pathlib import Path

from runs.processes import end_with_parent

NICENESS = 10


def main() -> None:
    order = json.loads(sys.argv[1])
    _hold_back(order["cpu_seconds"], order["memory_bytes"], order["wall_seconds"])
    try:
        # Only now, so that the caps hold for loading NumPy too.
        from benchcatalog.visitors.reading import answer_for

        with os.fdopen(order["kept_descriptor"], "r+b") as kept:
            answer = json.dumps(answer_for(sys.stdin.buffer, kept, order["limits"]))
    except MemoryError:
        answer = json.dumps({"out_of_memory": True})
    print(answer)


def _hold_back(cpu_seconds: int, memory_bytes: int, wall_seconds: int) -> None:
    end_with_parent()
    os.nice(NICENESS)
    signal.alarm(wall_seconds)
    resource.setrlimit(resource.RLIMIT_CPU, (cpu_seconds, cpu_seconds + 5))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    if sys.platform == "linux":
        resource.setrlimit(resource.RLIMIT_AS, (memory_bytes, memory_bytes))
        # Linux may share the processor between sessions first, and `nice` counts only within one.
        with suppress(OSError):
            Path("/proc/self/autogroup").write_text(str(NICENESS))
        # If the machine runs out of memory, this goes first.
        with suppress(OSError):
            Path("/proc/self/oom_score_adj").write_text("1000")


if __name__ == "__main__":
    main()
