"""The site's API for workers."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, cast

import httpx

from runs.worker.protocol import ClaimReply, DeviceReport, Heartbeat, HeldFile, HostFacts, Readiness
from runs.workloads.conditions import Conditions

Fields = Mapping[str, object]

TIMEOUT_SECONDS = 20
MAX_TEXT_LENGTH = 200
MAX_LENGTHS = {"problem": 1000, "remedy": 1000, "error": 2000}
# A whole result always has these fields, so a complaint about one means that it was cut off.
RESULT_FIELDS = ("nonce", "outcome", "conditions")
CUT_OFF_CODES = ("incomplete", "parse_error")


class SiteError(Exception):
    pass


class Unavailable(SiteError):
    """Worth trying again."""


class Unconfirmed(Unavailable):
    """The site took a result, but does not show that it holds every file."""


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
    conditions: Conditions
    file_names: list[str]


class Site:
    def __init__(self, server: str, token: str) -> None:
        self._client = httpx.Client(
            base_url=f"{server}/api/v1/",
            headers={"Authorization": f"Token {token}", "Accept": "application/json"},
            timeout=TIMEOUT_SECONDS,
            # Calls are seconds apart, which is just when servers drop an idle connection.
            limits=httpx.Limits(max_keepalive_connections=0),
            # A proxy named in the environment cannot reach a site on this machine.
            mounts={"all://127.0.0.1": None, "all://localhost": None},
        )

    def report(
        self,
        facts: HostFacts,
        devices: Sequence[DeviceReport],
        busy_run_ids: list[int],
        readiness: Readiness | None = None,
    ) -> str:
        """Returns the name that the site knows this host by."""
        report = {
            "facts": _clipped(facts),
            "devices": [_clipped(asdict(device)) for device in devices],
            "busy_run_ids": busy_run_ids,
            "readiness": readiness or {},
        }
        name = self._post("report/", report).get("name")
        if not name or not isinstance(name, str):
            raise Unavailable("the reply to report/ has no host name")
        return name

    def claim(self, run_id: int, nonce: str) -> ClaimReply:
        """As the site sent it. `parse_claim` checks it."""
        return cast(ClaimReply, self._post(f"runs/{run_id}/claim/", {"nonce": nonce}))

    def heartbeat(self, run_id: int, nonce: str, progress: Heartbeat) -> bool:
        """Returns whether a maintainer has cancelled the run."""
        reply = self._post(f"runs/{run_id}/heartbeat/", {"nonce": nonce, **progress})
        return reply.get("cancel") is True

    def send_result(self, result: Result, folder: Path) -> None:
        """Returns only once the site has shown that it holds every file, byte for byte."""
        response = self._upload(result, folder)
        if _may_be_cut_off(response):
            raise Unavailable(_summary(response))
        held = _reply(response).get("files")
        if held is None and result.file_names:
            held = self._published_files(result.run_id)
        lacking = [name for name in result.file_names if not _is_among(folder / name, held)]
        if lacking:
            raise Unconfirmed(f"the site does not show that it holds {', '.join(lacking)}")

    def _upload(self, result: Result, folder: Path) -> httpx.Response:
        fields = _clipped({"nonce": result.nonce, "outcome": result.outcome, "error": result.error})
        fields["conditions"] = json.dumps(_clipped(asdict(result.conditions)))
        # As parts with no file name, so that a result without files is multipart too.
        parts: list[tuple[str, Any]] = [(name, (None, text)) for name, text in fields.items()]
        with ExitStack() as files:
            for name in result.file_names:
                parts.append(("files", (name, files.enter_context((folder / name).open("rb")))))
            path = f"worker/runs/{result.run_id}/result/"
            return self._request("POST", path, files=parts, timeout=6 * TIMEOUT_SECONDS)

    def _published_files(self, run_id: int) -> object:
        """A 0.1.0 site names no checksums in its reply, but lists them with a public run."""
        try:
            return _reply(self._request("GET", f"runs/{run_id}/")).get("files")
        except Rejected:
            return None

    def _post(self, path: str, body: Fields) -> Fields:
        return _reply(self._request("POST", f"worker/{path}", json=body))

    def _request(self, method: str, path: str, **request: Any) -> httpx.Response:
        try:
            return self._client.request(method, path, **request)
        except httpx.HTTPError as error:
            raise Unavailable(f"{path}: {error!r}") from error


def _reply(response: httpx.Response) -> Fields:
    if response.status_code == 401:
        raise BadToken("the site does not accept this host's token")
    if response.is_client_error and response.status_code not in (408, 429):
        raise Rejected(_summary(response))
    if response.has_redirect_location:
        raise Unavailable(f"{response.url.path} redirects to {response.headers['location']}")
    # A proxy's "back soon" page must not pass for the site's acceptance of a result.
    if not response.is_success or (reply := _json_object(response)) is None:
        raise Unavailable(_summary(response))
    return reply


def _may_be_cut_off(response: httpx.Response) -> bool:
    """Whether a refusal of a result may concern only its journey, so that another try can work."""
    if not response.is_client_error or response.status_code in (401, 413):
        return False
    # The site answers in JSON. Any other page is from a proxy on the way.
    if response.status_code == 411 or (reply := _json_object(response)) is None:
        return True
    errors = reply.get("errors")
    return (
        response.status_code == 400
        and isinstance(errors, list)
        and any(
            error.get("code") in CUT_OFF_CODES or error.get("field") in RESULT_FIELDS
            for error in errors
            if isinstance(error, dict)
        )
    )


def _is_among(file: Path, held: object) -> bool:
    with file.open("rb") as stream:
        ours = HeldFile(name=file.name, sha256=hashlib.file_digest(stream, "sha256").hexdigest())
    return isinstance(held, list) and any(
        isinstance(each, dict) and ours.items() <= each.items() for each in held
    )


def _json_object(response: httpx.Response) -> Fields | None:
    try:
        reply = response.json()
    except ValueError:
        return None
    return reply if isinstance(reply, dict) else None


def _summary(response: httpx.Response) -> str:
    return f"{response.url.path}: HTTP {response.status_code} {response.text[:500]!r}"


def _clipped(fields: Fields) -> dict[str, object]:
    """Hardware can say anything, and the site refuses long text and NUL characters."""
    return {
        key: value.replace("\0", "")[: MAX_LENGTHS.get(key, MAX_TEXT_LENGTH)]
        if isinstance(value, str)
        else value
        for key, value in fields.items()
    }
