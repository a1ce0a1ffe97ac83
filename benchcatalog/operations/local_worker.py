"""This machine as a test host, for `serve --local-worker`."""

import json
import shutil
import tomllib
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import CommandError

from drives.units import GB
from runs.models import Host
from runs.worker.config import ConfigError, parse_config

HOST_NAME = "local"
FOLDER_NAME = "local-worker"
# A fast drive writes a smaller file before its live curve can show.
MAX_TEST_FILE_GB = 8
SHARE_OF_FREE_SPACE = 0.1

FIRST_CONFIG = """\
# Yours to edit: `serve --local-worker` reads this file at each start, and never changes it.
# It supplies server, token and broker itself.
state_dir = "state"

[[devices]]
name = "scratch"
directory = "scratch"
size = "{size}"
"""


def write_config(server_url: str) -> Path:
    """The user's worker.toml with this start's address and token, in a file of its own."""
    folder: Path = settings.DATA_DIR / FOLDER_NAME
    (folder / "scratch").mkdir(parents=True, exist_ok=True)
    own = folder / "worker.toml"
    if not own.exists():
        own.write_text(FIRST_CONFIG.format(size=_file_size(folder)), encoding="utf-8")
    supplied = {"server": server_url, "token": "unissued", "broker": settings.BROKER_URL}
    try:
        table = {"state_dir": "state"} | tomllib.loads(own.read_text(encoding="utf-8")) | supplied
        parse_config(table, folder)
    except (OSError, ValueError, ConfigError) as error:
        raise CommandError(f"{own}: {error}") from error
    table["token"] = Host.objects.named(HOST_NAME).issue_token()
    devices: Any = table.pop("devices", [])
    config = folder / "generated.toml"
    config.touch(mode=0o600)
    config.write_text(
        "\n[[devices]]\n".join(
            [f"# Written anew at each start. Edit worker.toml instead.\n{_toml(table)}"]
            + [_toml(device) for device in devices]
        ),
        encoding="utf-8",
    )
    return config


def _file_size(folder: Path) -> str:
    spare_gb = int(SHARE_OF_FREE_SPACE * shutil.disk_usage(folder).free / GB)
    return f"{max(1, min(spare_gb, MAX_TEST_FILE_GB))} GB"


def _toml(table: dict[str, Any]) -> str:
    return "".join(
        f"{key} = {json.dumps(_in_this_folder(value), ensure_ascii=False)}\n"
        for key, value in table.items()
    )


def _in_this_folder(value: object) -> object:
    """Earlier releases wrote these two paths in full, and the data folder may have moved since."""
    for name in ("state", "scratch"):
        if isinstance(value, str) and value.endswith(f"/{FOLDER_NAME}/{name}"):
            return name
    return value
