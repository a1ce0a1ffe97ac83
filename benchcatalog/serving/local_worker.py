"""This machine as a test host, for `serve --local-worker`. It can erase nothing."""

import json
import shutil
from pathlib import Path

from django.conf import settings

from drives.units import GB
from runs.models import Host

HOST_NAME = "local"
# A fast drive writes a smaller file before its live curve can show.
MAX_TEST_FILE_GB = 8
SHARE_OF_FREE_SPACE = 0.1


def write_config(server_url: str) -> Path:
    folder: Path = settings.DATA_DIR / "local-worker"
    (folder / "scratch").mkdir(parents=True, exist_ok=True)
    values = {
        "server": server_url,
        "token": Host.objects.named(HOST_NAME).issue_token(),
        "broker": settings.BROKER_URL,
        "state_dir": str(folder / "state"),
    }
    scratch = {"name": "scratch", "directory": str(folder / "scratch"), "size": _file_size(folder)}
    config = folder / "worker.toml"
    config.touch(mode=0o600)
    config.write_text(f"{_toml(values)}\n[[devices]]\n{_toml(scratch)}", encoding="utf-8")
    return config


def _file_size(folder: Path) -> str:
    spare_gb = int(SHARE_OF_FREE_SPACE * shutil.disk_usage(folder).free / GB)
    return f"{max(1, min(spare_gb, MAX_TEST_FILE_GB))} GB"


def _toml(values: dict[str, str]) -> str:
    return "".join(
        f"{key} = {json.dumps(text, ensure_ascii=False)}\n" for key, text in values.items()
    )
