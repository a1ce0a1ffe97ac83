import pytest

from runs.ingest.analysis_jobs import analyse_run
from runs.models import Run
from tests.benchcatalog.visitors.steps import checked, noted, offer, page_of, text_of
from tests.benchcatalog.visitors.test_offers import decide
from tests.catalog import make_drive, make_run
from tests.private_files import PROMPT, SERIAL, SHELL, leaks
from tests.tool_output import SAMPLES, dd, f3read, f3write


def beside_the_catalog(name):
    make_run(make_drive())
    return checked({name: SAMPLES[name]} | noted())


def test_a_burst_is_put_beside_what_the_model_sustains(client):
    check = beside_the_catalog("crystal-8.txt")
    sentence = "Your 480 MB/s is a burst; this model then falls to 50 MB/s, after 10 GB."
    assert sentence in text_of(client.get(check["page_url"]))
    assert {use["rating"] for use in check["uses"].values()} == {"not_measured"}


def test_dd_is_shown_beside_fio_without_a_verdict_or_a_place(client):
    check = beside_the_catalog("dd.txt")
    assert "#neighbours" not in client.get(check["page_url"]).text
    judgement = check["against_catalog"]
    assert judgement["outcome"] == "not_comparable"
    assert "50 MB/s past its cliff with dd" in judgement["sentence"]


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        (dd(), "Writes 10 GB at 500 MB/s, then 50 MB/s."),
        (f3write() + f3read(), "All 19.3 GB of the test's data read back as written. Writes 19.3"),
        (f3write() + f3read(4, 14), "This drive loses data: of 19.3 GB written, only about 4.29"),
    ],
    ids=range(3),
)
def test_a_paste_gets_a_verdict(client, text, verdict):
    check = checked({}, text=text)
    assert check["verdict"].startswith(verdict)
    assert "only part of the drive" not in client.get(check["page_url"]).text


def test_an_accepted_paste_is_published_without_its_private_parts(client, maintainer):
    command = f"{PROMPT}dd if=x of=/dev/disk/by-id/ata-{SERIAL} bs=1M oflag=direct"
    offer(page_of({}, text=SHELL + dd(command=command)), make_drive())
    decide(maintainer)
    analyse_run(Run.objects.get().pk)
    shown = client.get(f"/api/v1/runs/{Run.objects.get().pk}/")
    (file,) = shown.json()["files"]
    public = client.get(file["url"]).getvalue().decode()
    assert public.startswith("dd if=file of=/dev/drive bs=1048576 oflag=direct\n500000000 bytes")
    assert (shown.json()["validity"]["ranked"], leaks(shown.text + public)) == (True, [])


def test_every_format_has_a_page(client):
    assert "with H2testw" in client.get(checked(SAMPLES)["page_url"]).text
