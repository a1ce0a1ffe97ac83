"""The site's API for workers."""

import json
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import httpx

TIMEOUT_SECONDS = 20
MAX_TEXT_LENGTH = 200
MAX_LENGTHS = {"problem": 1000, "error": 2000}


class SiteError(Exception):
    pass


class Unavailable(SiteError):
    """Worth trying again."""


class BadToken(SiteError):
    pass


class Rejected(SiteError):
    """The site understood and said no."""


@dataclass(frozen=True)
class Result:
    run_id: int
    nonce: str
    outcome: str
    error: str
    conditions: dict[str, Any]
    file_names: list[str]


class Site:
    def __init__(self, server: str, token: str) -> None:
        self._client = httpx.Client(
            base_url=f"{server}/api/v1/worker/",
            headers={"Authorization": f"Token {token}", "Accept": "application/json"},
            timeout=TIMEOUT_SECONDS,
            # Calls are seconds apart, which is just when servers drop an idle connection.
            limits=httpx.Limits(max_keepalive_connections=0),
            # A proxy named in the environment cannot reach a site on this machine.
            mounts={"all://127.0.0.1": None, "all://localhost": None},
        )

    def report(
        self, facts: dict[str, Any], devices: list[dict[str, Any]], busy_run_ids: list[int]
    ) -> str:
        """Returns the name that the site knows this host by."""
        report = {
            "facts": _clipped(facts),
            "devices": [_clipped(device) for device in devices],
            "busy_run_ids": busy_run_ids,
        }
        name = self._post("report/", json=report).get("name")
        if not name or not isinstance(name, str):
            raise Unavailable("the reply to report/ has no host name")
        return name

    def claim(self, run_id: int, nonce: str) -> dict[str, Any]:
        return self._post(f"runs/{run_id}/claim/", json={"nonce": nonce})

    def heartbeat(self, run_id: int, nonce: str, progress: dict[str, Any]) -> bool:
        """Returns whether a maintainer has cancelled the run."""
        reply = self._post(f"runs/{run_id}/heartbeat/", json={"nonce": nonce, **progress})
        return reply.get("cancel") is True

    def send_result(self, result: Result, folder: Path) -> None:
        fields = _clipped({"nonce": result.nonce, "outcome": result.outcome, "error": result.error})
        fields["conditions"] = json.dumps(_clipped(result.conditions))
        # As parts with no file name, so that a result without files is multipart too.
        parts: list[tuple[str, Any]] = [(name, (None, text)) for name, text in fields.items()]
        with ExitStack() as files:
            for name in result.file_names:
                parts.append(("files", (name, files.enter_context((folder / name).open("rb")))))
            self._post(f"runs/{result.run_id}/result/", files=parts, timeout=6 * TIMEOUT_SECONDS)

    def _post(self, path: str, **request: Any) -> dict[str, Any]:
        try:
            response = self._client.post(path, **request)
        except httpx.HTTPError as error:
            raise Unavailable(f"{path}: {error!r}") from error
        summary = f"{path}: HTTP {response.status_code} {response.text[:500]!r}"
        if response.status_code == 401:
            raise BadToken("the site does not accept this host's token")
        if response.is_client_error and response.status_code not in (408, 429):
            raise Rejected(summary)
        if response.has_redirect_location:
            raise Unavailable(f"{path} redirects to {response.headers['location']}")
        try:
            reply = response.json()
        except ValueError:
            reply = None
        # A proxy's "back soon" page must not pass for the site's acceptance of a result.
        if not response.is_success or not isinstance(reply, dict):
            raise Unavailable(summary)
        return reply


def _clipped(fields: dict[str, Any]) -> dict[str, Any]:
    """Hardware can say anything, and the site refuses long text and NUL characters."""
    return {
        key: value.replace("\0", "")[: MAX_LENGTHS.get(key, MAX_TEXT_LENGTH)]
        if isinstance(value, str)
        else value
        for key, value in fields.items()
    }
