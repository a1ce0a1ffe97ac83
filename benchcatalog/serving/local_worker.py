"""This machine as a test host, for `serve --local-worker`. It can erase nothing."""

import json
from pathlib import Path

from django.conf import settings

from runs.models import Host

HOST_NAME = "local"
TEST_FILE_SIZE = "1 GB"


def write_config(server_url: str) -> Path:
    folder: Path = settings.DATA_DIR / "local-worker"
    (folder / "scratch").mkdir(parents=True, exist_ok=True)
    values = {
        "server": server_url,
        "token": Host.objects.named(HOST_NAME).issue_token(),
        "broker": settings.BROKER_URL,
        "state_dir": str(folder / "state"),
    }
    scratch = {"name": "scratch", "directory": str(folder / "scratch"), "size": TEST_FILE_SIZE}
    config = folder / "worker.toml"
    config.touch(mode=0o600)
    config.write_text(f"{_toml(values)}\n[[devices]]\n{_toml(scratch)}", encoding="utf-8")
    return config


def _toml(values: dict[str, str]) -> str:
    return "".join(
        f"{key} = {json.dumps(text, ensure_ascii=False)}\n" for key, text in values.items()
    )
