"""What differs between Linux, macOS and Windows for a test file. `native` is this system's."""

import sys

from runs.worker.devices.platforms.interface import Platform

native: Platform
if sys.platform == "win32":
    from runs.worker.devices.platforms import windows

    native = windows
elif sys.platform == "darwin":
    from runs.worker.devices.platforms import macos

    native = macos
else:
    from runs.worker.devices.platforms import linux

    native = linux
