"""Runs a command, then prints its CPU seconds and peak bytes as a last line.

A process of its own, because on Linux a child's peak memory starts at that of its parent.
"""

import os
import sys

if __name__ == "__main__":
    _, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
    print(f"\n{usage.ru_utime + usage.ru_stime} {usage.ru_maxrss * 1024}")
    sys.exit(os.waitstatus_to_exitcode(status))
