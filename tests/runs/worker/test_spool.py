"""A result leaves the host only when the site has shown that it holds every file."""

import hashlib
import json

import pytest

from runs.worker.client.site import Site
from runs.worker.client.spool import Spool
from tests.runs.worker.mock_site import TOKEN

FILES = {"job.json": "{}", "job_bw.1.log": "250, 1000, 1, 0\n"}
HELD = [
    {"name": name, "sha256": hashlib.sha256(text.encode()).hexdigest()}
    for name, text in FILES.items()
]
CUT = [HELD[0], {"name": "job_bw.1.log", "sha256": hashlib.sha256(b"250").hexdigest()}]


def refusal(field, code):
    return {"errors": [{"field": field, "code": code, "message": "…"}]}


@pytest.fixture
def folder(site, tmp_path):
    """In the spool, as release 0.1.0 wrote it."""
    run_id = site.add_run("sustained-write", "bay1")
    folder = tmp_path / "spool" / f"{run_id}-{'a' * 32}"
    folder.mkdir(parents=True)
    result = {"run_id": run_id, "nonce": "a" * 32, "outcome": "done", "error": ""}
    result |= {"conditions": {"target": "device", "temperatures": []}, "file_names": list(FILES)}
    for name, text in (FILES | {"result.json": json.dumps(result)}).items():
        (folder / name).write_text(text)
    return folder


@pytest.fixture
def send(site, folder, tmp_path):
    """Sends from one running worker, or from one that has just started."""
    client, running = Site(site.url, TOKEN), Spool(tmp_path)
    return lambda restarted=False: (Spool(tmp_path) if restarted else running).send(client)


def test_a_confirmed_result_is_deleted(site, folder, send):
    send()
    assert (site.results[1].files, folder.exists()) == (FILES, False)


@pytest.mark.parametrize("held", [[], HELD[:1], CUT, "all of them"])
def test_an_unconfirmed_result_stays_and_is_sent_again_seldom(site, folder, send, held):
    site.faults["result"] = [(202, {"id": 1, "files": held})]
    send()
    send()
    assert (site.uploads[1], (folder / "job.json").exists()) == (1, True)
    send(restarted=True)
    assert not folder.exists()


@pytest.mark.parametrize(
    "public, stays",
    [
        ((200, {"files": HELD}), False),
        ((200, {"files": CUT}), True),
        ((404, {}), True),
        ((503, b""), True),
    ],
)
def test_a_0_1_0_site_confirms_through_the_public_run(site, folder, send, public, stays):
    site.faults["result"], site.public["/api/v1/runs/1/"] = [(202, {"id": 1})], public
    send()
    assert folder.exists() == stays


@pytest.mark.parametrize(
    "reply",
    [
        (408, refusal(None, "incomplete")),
        (400, refusal(None, "parse_error")),
        (400, refusal("conditions", "required")),
        (400, refusal("nonce", "invalid")),
        (400, b"<h1>400 Bad Request</h1>"),
        (404, b"404 page not found"),
        (411, {}),
    ],
)
def test_a_result_that_was_only_cut_off_is_sent_again(site, folder, send, tmp_path, reply):
    site.faults["result"] = [reply]
    send()
    assert folder.exists()
    send()
    assert (folder.exists(), list((tmp_path / "kept").iterdir())) == (False, [])


@pytest.mark.parametrize("reply", [(409, refusal("nonce", "wrong_state")), (413, b"Too large")])
def test_a_refused_result_is_set_aside_beside_an_earlier_copy(site, folder, send, tmp_path, reply):
    (tmp_path / "kept" / folder.name / "earlier").mkdir(parents=True)
    site.faults["result"] = [reply]
    send()
    assert (folder.exists(), len(list(tmp_path.glob("kept/*/job.json")))) == (False, 1)
