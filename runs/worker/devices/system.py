"""Calls to the operating system and its tools."""

import os
import platform
import re
import shutil
import subprocess
from pathlib import Path

import psutil

from runs.worker.protocol import HostFacts

TOOL_TIMEOUT_SECONDS = 60


def find_tool(name: str, *other_folders: str) -> str | None:
    # Debian keeps blkid, wipefs and smartctl off an ordinary user's PATH.
    folders = [*os.get_exec_path(), "/usr/sbin", "/sbin", *other_folders]
    return shutil.which(name, path=os.pathsep.join(folders))


def run_tool(name: str, *arguments: str, fd: int | None = None) -> subprocess.CompletedProcess[str]:
    """A tool that is missing or hangs fails as it would in a shell, with 127 or 124."""
    command = [find_tool(name) or name, *arguments]
    try:
        return subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=TOOL_TIMEOUT_SECONDS,
            pass_fds=() if fd is None else (fd,),
            # Ctrl-C is for the worker, which then finishes tidying up with these tools.
            start_new_session=True,
        )
    except OSError as error:
        return subprocess.CompletedProcess(command, 127, "", f"{name}: {error.strerror}")
    except subprocess.TimeoutExpired:
        return subprocess.CompletedProcess(command, 124, "", f"{name} did not answer")


def fd_path(fd: int) -> str:
    """A name for what is already open. Unlike its path, this cannot come to mean another disk."""
    return f"/proc/self/fd/{fd}"


def read_attribute(path: Path) -> str:
    """A file in /sys or /proc, or "" where this kernel or device has none."""
    try:
        return path.read_text(errors="replace").strip()
    except OSError:
        return ""


def memory_bytes() -> int:
    return psutil.virtual_memory().total


def host_facts() -> HostFacts:
    cpu = re.search(r"^(?:model name|Model)\s*: (.+)", read_attribute(Path("/proc/cpuinfo")), re.M)
    return {
        "cpu": cpu[1] if cpu else platform.machine(),
        "memory_bytes": memory_bytes(),
        "kernel": f"{platform.system()} {platform.release()}",
        "fio_version": run_tool("fio", "--version").stdout.strip(),
    }
