"""Test files on Windows. None of this needs an administrator."""

import ctypes
import errno
import os
import struct
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from ctypes import byref
from ctypes.wintypes import DWORD, HANDLE
from mmap import mmap
from pathlib import Path
from typing import Any

from runs.worker.devices import mounts
from runs.worker.devices.platforms.interface import Fio, HeldFolder, Process, Reader
from runs.worker.devices.platforms.windows_drives import Answers, disk_numbers, storage_from
from runs.worker.devices.storage import Storage

assert sys.platform == "win32"

FIO = Fio(
    install_command="winget install fio.fio",
    oldest_version=(3, 33),
    # The installer adds this to the PATH, but not to that of a terminal that is already open.
    folders=(os.path.expandvars(r"%ProgramFiles%\fio"),),
    engine="windowsaio",
    # windowsaio starts a flush's clock when the flush is over. The plain engine has no direct
    # writes here, but its FlushFileBuffers takes each write through memory to the drive.
    flush_options={"ioengine": "sync", "direct": 0, "fdatasync": 1},
)
SYSTEM_FOLDER = Path(os.path.expandvars("%SystemRoot%"))

GENERIC_READ = 0x80000000
SHARE_READ_AND_WRITE = OPEN_EXISTING = 3
FILE_FLAG_NO_BUFFERING = 0x20000000
IOCTL_VOLUME_GET_VOLUME_DISK_EXTENTS = 0x560000
IOCTL_DISK_GET_DRIVE_GEOMETRY_EX = 0x700A0
IOCTL_STORAGE_QUERY_PROPERTY = 0x2D1400
DEVICE_PROPERTY, WRITE_CACHE_PROPERTY, SEEK_PENALTY_PROPERTY = 0, 4, 7
ERROR_ALREADY_EXISTS = 183
# CRC, sector not found, read fault, hardware error and I/O device error.
DRIVE_FAULTS = {23, 27, 30, 483, 1117}
JOB_EXTENDED_LIMITS, KILL_ON_JOB_CLOSE = 9, 0x2000
PROCESS_SET_QUOTA_AND_TERMINATE = 0x101
BUFFER_LENGTH = 4096
NAME_LENGTH = 261

kernel32 = ctypes.WinDLL("kernel32", use_last_error=True)
for _name in ("CreateFileW", "CreateMutexW", "CreateJobObjectW", "OpenProcess"):
    getattr(kernel32, _name).restype = HANDLE

# Windows removes no file that is open, and fio takes a moment to die.
TIDY_SCRIPT = """
import pathlib, sys, time
sys.stdin.read()
folder = pathlib.Path(sys.argv[1])
for _ in range(600):
    try:
        for file in [file for pattern in sys.argv[2:] for file in folder.glob(pattern)]:
            file.unlink()
        folder.rmdir()
    except PermissionError:
        time.sleep(0.1)
    else:
        break
"""
# Ctrl-C can be sent only to the sender's own console. fio's other way to stop, a trigger file,
# crashes version 3.41.
CTRL_C_SCRIPT = """
import ctypes, sys
kernel32 = ctypes.windll.kernel32
kernel32.FreeConsole()
if kernel32.AttachConsole(int(sys.argv[1])):
    kernel32.SetConsoleCtrlHandler(None, True)
    kernel32.GenerateConsoleCtrlEvent(0, 0)
"""


def storage_under(folder: Path) -> Storage:
    root, label, file_system, volume = (ctypes.create_unicode_buffer(BUFFER_LENGTH) for _ in "1234")
    flags = DWORD()
    _require(kernel32.GetVolumePathNameW(str(folder), root, BUFFER_LENGTH))
    # Apart, so that a label that cannot be read costs nothing else.
    kernel32.GetVolumeInformationW(root, label, NAME_LENGTH, None, None, None, None, 0)
    kernel32.GetVolumeInformationW(
        root, None, 0, None, None, byref(flags), file_system, NAME_LENGTH
    )
    kernel32.GetVolumeNameForVolumeMountPointW(root, volume, BUFFER_LENGTH)
    # With its last backslash, the name is of the top folder and not of the volume.
    disk = volume.value.rstrip("\\")
    extents = _ask(disk, IOCTL_VOLUME_GET_VOLUME_DISK_EXTENTS)
    if numbers := disk_numbers(extents):
        disk = rf"\\.\PhysicalDrive{numbers[0]}"
    answers = Answers(
        drive_type=kernel32.GetDriveTypeW(root),
        file_system=file_system.value or "an unknown file system",
        label=label.value,
        volume_flags=flags.value,
        folder_attributes=folder.stat().st_file_attributes,
        extents=extents,
        device=_property(disk, DEVICE_PROPERTY),
        geometry=_ask(disk, IOCTL_DISK_GET_DRIVE_GEOMETRY_EX),
        seek_penalty=_property(disk, SEEK_PENALTY_PROPERTY),
        write_cache=_property(disk, WRITE_CACHE_PROPERTY),
    )
    if _is_under_sync_root(folder):
        raise mounts.synced_by("OneDrive or another cloud client")
    return storage_from(answers)


def _is_under_sync_root(folder: Path) -> bool:
    """OneDrive, iCloud and Dropbox register their folders with Windows."""
    try:
        ask = ctypes.WinDLL("cldapi").CfGetSyncRootInfoByPath
    except (OSError, AttributeError):
        return False
    basic_info = ctypes.create_string_buffer(8)
    return bool(ask(str(folder), 0, basic_info, len(basic_info), None) == 0)


def _property(device: str, number: int) -> bytes:
    return _ask(device, IOCTL_STORAGE_QUERY_PROPERTY, struct.pack("<III", number, 0, 0))


def _ask(device: str, code: int, question: bytes = b"") -> bytes:
    """The device is opened for neither reading nor writing. Empty if it gives no answer."""
    answer, length = ctypes.create_string_buffer(BUFFER_LENGTH), DWORD()
    with suppress(OSError), _opened(device, access=0) as handle:
        asked = (code, question or None, len(question))
        _require(kernel32.DeviceIoControl(handle, *asked, answer, len(answer), byref(length), None))
        return answer.raw[: length.value]
    return b""


def is_attached(folder: Path, storage: Storage) -> bool:
    return os.access(folder, os.F_OK)


def takes_direct_writes(folder: Path) -> bool:
    """Only in the folders that `storage_under` refuses is FILE_FLAG_NO_BUFFERING ignored."""
    return True


@contextmanager
def locked(folder: Path) -> Iterator[HeldFolder | None]:
    """A folder cannot be locked here, but its name is unique, and so can name a mutex."""
    try:
        mutex = kernel32.CreateMutexW(None, False, rf"Global\{folder.name}")
        is_free = ctypes.get_last_error() != ERROR_ALREADY_EXISTS
        _require(mutex)
    except PermissionError:
        yield None
        return
    with _closing(mutex):
        # A link or a junction leads to somebody's own files.
        is_plain = folder.is_dir() and not folder.lstat().st_reparse_tag
        yield HeldFolder(folder) if is_free and is_plain else None


@contextmanager
def removed_afterwards(folder: Path, *patterns: str) -> Iterator[None]:
    with _helper(TIDY_SCRIPT, str(folder), *patterns):
        yield


def _helper(script: str, *arguments: str) -> Process:
    """It has a hidden console of its own, so that closing the user's window does not end it."""
    # A virtual environment's python.exe is only a launcher.
    python = getattr(sys, "_base_executable", sys.executable)
    return subprocess.Popen(
        [python, "-I", "-S", "-c", script, *arguments],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        cwd=SYSTEM_FOLDER,
        creationflags=subprocess.CREATE_NO_WINDOW,
    )


def reserve(file: Path, size_bytes: int) -> bool:
    """In a file that is made longer, Windows writes zeros before any write that comes early."""
    return False


@contextmanager
def reading(file: Path, *, direct: bool) -> Iterator[Reader]:
    with _opened(str(file), GENERIC_READ, FILE_FLAG_NO_BUFFERING) as handle:

        def read(buffer: mmap, offset: int) -> None:
            _require(kernel32.SetFilePointerEx(handle, ctypes.c_int64(offset), None, 0))
            # No view is kept, since the buffer could not be closed while there is one.
            start = ctypes.c_void_p(ctypes.addressof(ctypes.c_char.from_buffer(buffer)))
            succeeded = kernel32.ReadFile(handle, start, len(buffer), byref(DWORD()), None)
            if not succeeded and ctypes.get_last_error() in DRIVE_FAULTS:
                raise OSError(errno.EIO, os.strerror(errno.EIO))
            _require(succeeded)

        yield read


@contextmanager
def started(command: list[str], **options: Any) -> Iterator[Process]:
    """In a job object, which Windows ends when this process's handle to it closes."""
    # A process inherits deafness to Ctrl-C, and `interrupt` needs fio to hear it.
    kernel32.SetConsoleCtrlHandler(None, False)
    # JOBOBJECT_EXTENDED_LIMIT_INFORMATION, with only its LimitFlags set.
    size_bytes = 144 if sys.maxsize > 2**32 else 112
    limits = struct.pack("<16xI", KILL_ON_JOB_CLOSE).ljust(size_bytes, b"\0")
    with ExitStack() as stack:
        job = stack.enter_context(_closing(kernel32.CreateJobObjectW(None, None)))
        _require(kernel32.SetInformationJobObject(job, JOB_EXTENDED_LIMITS, limits, len(limits)))
        process = subprocess.Popen(command, creationflags=subprocess.CREATE_NO_WINDOW, **options)
        opened = kernel32.OpenProcess(PROCESS_SET_QUOTA_AND_TERMINATE, False, process.pid)
        # This fails if fio has already ended.
        kernel32.AssignProcessToJobObject(job, stack.enter_context(_closing(opened)))
        yield process


def interrupt(process: Process) -> None:
    if process.poll() is None:
        _helper(CTRL_C_SCRIPT, str(process.pid)).communicate()


@contextmanager
def _opened(name: str, access: int, flags: int = 0) -> Iterator[HANDLE]:
    how = (DWORD(access), SHARE_READ_AND_WRITE, None, OPEN_EXISTING, flags, None)
    with _closing(kernel32.CreateFileW(name, *how)) as handle:
        yield handle


@contextmanager
def _closing(number: int | None) -> Iterator[HANDLE]:
    _require(number not in (None, HANDLE(-1).value))
    try:
        yield HANDLE(number)
    finally:
        kernel32.CloseHandle(HANDLE(number))


def _require(succeeded: object) -> None:
    if not succeeded:
        raise ctypes.WinError(ctypes.get_last_error())
