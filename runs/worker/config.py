"""A test host's config file: the only place where an erase can be allowed."""

import os
import re
import tomllib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import httpx

from drives.units import parse_bytes
from runs.worker.protocol import BROKER_SCHEMES
from runs.workloads.steps import MIB

TOP_KEYS = {
    "server": "text",
    "token": "text",
    "broker": "text",
    "state_dir": "text",
    "heartbeat_seconds": "a number",
    "devices": "a list of [[devices]] tables",
}
DISK_KEYS = {
    "name": "text",
    "path": "text",
    "identity": "text",
    "erase": "true or false",
    "smartctl": "true or false",
}
DIRECTORY_KEYS = {"name": "text", "directory": "text", "size": "text"}
TYPES = {
    "text": (str,),
    "a number": (int, float),
    "true or false": (bool,),
    "a list of [[devices]] tables": (list,),
}
MAX_IDENTITY_LENGTH = 200


class ConfigError(Exception):
    pass


@dataclass(frozen=True)
class DiskConfig:
    name: str
    path: Path
    identity: str = ""
    erase: bool = False
    # Some USB bridges hang when smartctl asks through them.
    smartctl: bool = True


@dataclass(frozen=True)
class DirectoryConfig:
    name: str
    directory: Path
    size_bytes: int


DeviceConfig = DiskConfig | DirectoryConfig


@dataclass(frozen=True)
class Config:
    server: str
    token: str = field(repr=False)
    broker: str = field(repr=False)
    state_dir: Path
    heartbeat_seconds: float
    devices: dict[str, DeviceConfig]


def load_config(path: Path) -> Config:
    try:
        with path.open("rb") as file:
            return parse_config(tomllib.load(file), path.absolute().parent)
    except OSError as error:
        raise ConfigError(f"{path}: {error.strerror}") from error
    except (ValueError, ConfigError) as error:
        raise ConfigError(f"{path}: {error}") from error


def parse_config(table: dict[str, Any], folder: Path) -> Config:
    _check_keys(table, TOP_KEYS, required=("server", "token", "broker"))
    if not _is_web_address(table["server"]):
        raise ConfigError("server must be an http:// or https:// address")
    if not re.fullmatch(r"[!-~]+", table["token"]):
        raise ConfigError("token must be the host's token, as the site showed it")
    if not table["broker"].startswith(BROKER_SCHEMES):
        raise ConfigError(f"broker must start with one of {', '.join(BROKER_SCHEMES)}")
    heartbeat_seconds = table.get("heartbeat_seconds", 5)
    if not 0.1 <= heartbeat_seconds <= 60:
        raise ConfigError("heartbeat_seconds must be from 0.1 to 60")
    state_home = Path(os.environ.get("XDG_STATE_HOME") or "~/.local/state")
    state_dir = Path(table.get("state_dir", state_home / "benchcatalog-worker"))
    return Config(
        server=table["server"].rstrip("/"),
        token=table["token"],
        broker=table["broker"],
        state_dir=folder / state_dir.expanduser(),
        heartbeat_seconds=heartbeat_seconds,
        devices=_devices(table.get("devices", []), folder),
    )


def _is_web_address(text: str) -> bool:
    try:
        url = httpx.URL(text)
    except httpx.InvalidURL:
        return False
    return url.scheme in ("http", "https") and bool(url.host)


def _devices(tables: list[Any], folder: Path) -> dict[str, DeviceConfig]:
    devices: dict[str, DeviceConfig] = {}
    for number, table in enumerate(tables, start=1):
        try:
            device = _device(table, folder)
            _check_distinct(device, devices)
        except ConfigError as error:
            raise ConfigError(f"device {number}: {error}") from error
        devices[device.name] = device
    return devices


def _check_distinct(device: DeviceConfig, earlier: dict[str, DeviceConfig]) -> None:
    if device.name in earlier:
        raise ConfigError(f"the name {device.name!r} is used twice")
    identities = {disk.identity for disk in earlier.values() if isinstance(disk, DiskConfig)}
    if isinstance(device, DiskConfig) and device.identity and device.identity in identities:
        raise ConfigError(f"the identity {device.identity!r} is used twice")


def _device(table: Any, folder: Path) -> DeviceConfig:
    if not isinstance(table, dict) or ("path" in table) == ("directory" in table):
        raise ConfigError("needs either path (a whole disk) or directory (a test file)")
    device = _disk(table) if "path" in table else _directory(table, folder)
    if not re.fullmatch(r"[A-Za-z0-9_-]{1,40}", device.name):
        raise ConfigError("name must be 1 to 40 letters, digits, hyphens or underscores")
    return device


def _disk(table: dict[str, Any]) -> DiskConfig:
    _check_keys(table, DISK_KEYS, required=("name", "path"))
    disk = DiskConfig(
        name=table["name"],
        path=Path(table["path"]),
        identity=table.get("identity", "").strip(),
        erase=table.get("erase", False),
        smartctl=table.get("smartctl", True),
    )
    if not disk.path.is_absolute():
        raise ConfigError("path must be absolute, such as /dev/disk/by-id/ata-...")
    if disk.erase and not disk.identity:
        raise ConfigError("erase = true needs an identity; `benchcatalog list_devices` shows it")
    if len(disk.identity) > MAX_IDENTITY_LENGTH:
        raise ConfigError(f"identity must be at most {MAX_IDENTITY_LENGTH} characters")
    return disk


def _directory(table: dict[str, Any], folder: Path) -> DirectoryConfig:
    _check_keys(table, DIRECTORY_KEYS, required=("name", "directory", "size"))
    try:
        size_bytes = parse_bytes(table["size"])
    except ValueError as error:
        raise ConfigError(f"size: {error}") from error
    if size_bytes < MIB:
        raise ConfigError("size must be at least 1 MiB")
    directory = folder / Path(table["directory"]).expanduser()
    return DirectoryConfig(table["name"], directory, size_bytes)


def _check_keys(table: dict[str, Any], kinds: dict[str, str], required: tuple[str, ...]) -> None:
    for key, value in table.items():
        if key not in kinds:
            raise ConfigError(f"unknown key {key!r}; the keys here are {', '.join(kinds)}")
        # Exact types, since isinstance would take true for a number.
        if type(value) not in TYPES[kinds[key]]:
            raise ConfigError(f"{key} must be {kinds[key]}")
        if isinstance(value, str) and "\0" in value:
            raise ConfigError(f"{key} must not contain a NUL character")
    for key in required:
        if not table.get(key):
            raise ConfigError(f"{key} is missing")
