"""Folders that a cloud client syncs, known by their place or by what the client keeps in them."""

import os
from pathlib import Path

from runs.worker.devices.mounts import synced_by

MARKERS = {
    ".dropbox.cache": "Dropbox",
    ".tmp.driveupload": "Google Drive",
    ".stfolder": "Syncthing",
    ".sync_*.db": "Nextcloud or ownCloud",
}
ONEDRIVE_VARIABLES = ("OneDrive", "OneDriveConsumer", "OneDriveCommercial")
ICLOUD = "Library/Mobile Documents"


def require_unsynced(folder: Path) -> None:
    clients = _clients_by_place()
    for each in (folder, *folder.parents):
        for place, client in clients.items():
            if _is_same(each, place):
                raise synced_by(client)
        for pattern, client in MARKERS.items():
            if _holds(each, pattern):
                raise synced_by(client)
        # A client does not follow a mount onto another drive.
        if os.path.ismount(each):
            return


def _clients_by_place() -> dict[Path, str]:
    home = Path(os.path.expanduser("~"))  # noqa: PTH111 (Path raises on an unknown user)
    places = {Path(os.environ[name]): "OneDrive" for name in ONEDRIVE_VARIABLES if os.getenv(name)}
    places[home / "Library/CloudStorage"] = "a cloud client"
    # iCloud Drive holds links to a Mac's Desktop and Documents while it syncs them.
    for name in ("", "com~apple~CloudDocs/Desktop", "com~apple~CloudDocs/Documents"):
        places[home / ICLOUD / name] = "iCloud"
    return places


def _is_same(folder: Path, place: Path) -> bool:
    try:
        return folder.samefile(place)
    except OSError:
        return False


def _holds(folder: Path, pattern: str) -> bool:
    try:
        return any(folder.glob(pattern))
    except OSError:
        return False
