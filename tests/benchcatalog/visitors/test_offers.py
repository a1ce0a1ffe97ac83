import hashlib

import pytest
from django.test import Client

from benchcatalog.visitors import offers
from benchcatalog.visitors.models import Check, Offer
from drives.models import Drive
from runs.fio.records import CheckNote
from runs.ingest import intake
from runs.ingest.analysis_jobs import analyse_run
from runs.models import Run
from runs.outages import StorageError
from tests.archives import tarred
from tests.benchcatalog.visitors.steps import noted, offer, page_of, text_of
from tests.catalog import GB, make_drive, make_run, standing
from tests.invented_reports import one_job, verify
from tests.logs import LOG_NAME, cliff_log
from tests.runs.fio.test_doubts import SYNC, check_files, old_note

OWN = {LOG_NAME: cliff_log(slow=30, slow_seconds=100)}


def form_in_queue(maintainer):
    """The first offer's address and fields, as its page has them."""
    review = maintainer.get("/manage/offers/").context["reviews"][0]
    fields = {field.name: field.value() or "" for field in review.form}
    return f"/manage/offers/{review.offer.pk}/", fields | {"version": review.offer.version}


def decide(maintainer, decision="accept", form=None, **changes):
    address, fields = form or form_in_queue(maintainer)
    reply = maintainer.post(address, fields | {"decision": decision} | changes, follow=True)
    for run in Run.objects.filter(state="analysing"):
        analyse_run(run.pk)
    return text_of(reply)


def test_an_accepted_result_stands_beside_the_sites_own(client, maintainer):
    own = make_run(drive := make_drive())
    page = page_of(OWN)
    offer(page, drive)
    assert "is waiting for a maintainer" in client.get(page).text
    assert "30 MB/s sustained, against 50 MB/s" in maintainer.get("/manage/offers/").text
    assert "is accepted as run" in decide(maintainer, reply="Thanks!")
    assert maintainer.get("/manage/history/").text.count("<b>ada</b> accepted a visitor") == 1

    run = Run.objects.get(origin="owner")
    assert (run.state, run.credit, run.licence) == ("done", "Kim", "CC BY 4.0")
    assert standing(drive).run == own
    owners = text_of(client.get(drive.get_absolute_url())).partition("Sent in by owners")[2]
    assert owners.index("The site's own") < owners.index("50 MB/s") < owners.index("Kim (CC BY")
    assert "30 MB/s" in owners
    assert "was accepted" in client.get(page).text
    assert "Thanks!" in client.get(page).text
    client.post(f"{page}delete/")
    assert client.get(run.files.public().get().get_absolute_url()).getvalue() == OWN[LOG_NAME]


def test_exactly_what_the_preview_shows_becomes_public(client, maintainer):
    report = one_job("randread", filename="/home/kim/test")["job.json"].decode().encode("utf-16")
    sent = OWN | noted() | {"job.json": report, "diary.txt": b"Dear diary", ".git/config": b"Dear"}
    page = page_of({"mine.tar.gz": tarred(sent)})
    preview = offer(page, step="preview")
    assert not Offer.objects.exists()
    for shown in ("Newco Two 20 GB", "Sent in by an owner, Kim (CC BY 4.0)", "Provisional"):
        assert shown in preview.text
    assert "diary" not in preview.text
    assert "/home/kim" not in preview.text
    names = [each["name"] for each in Check.objects.get().files]
    assert all(name in preview.text for name in names)
    shown = [client.get(f"{page}files/{n}/").getvalue() for n in (1, 2, 3)]

    offer(page)
    decide(maintainer)
    run = Run.objects.get()
    assert {each.name: each.sha256 for each in run.files.public()} == {
        name: hashlib.sha256(text).hexdigest() for name, text in zip(names, shown, strict=True)
    }
    assert {each.name: each.sha256 for each in run.files.filter(private=True)} == {
        f"mine.tar/{name}": hashlib.sha256(sent[name]).hexdigest() for name in names
    }
    assert (run.status, run.skipped) == ("provisional", [])
    assert [each.figures for each in run.measurements.all()] == [
        each | {"file": each["file"].removeprefix("mine.tar/")}
        for each in preview.context["report"].measurements
    ]
    assert (
        "come from these very files"
        in client.post(f"{page}drive/", {"drive": run.drive.slug}, follow=True).text
    )


@pytest.mark.parametrize(
    ("fields", "said"),
    [
        ({"agree": ""}, "Tick the box"),
        ({"model": ""}, "Needed for a drive that is not listed"),
        ({"capacity": "lots"}, "“lots”"),
        ({"credit": "a\u202eb"}, "cannot be shown"),
        ({"credit": "x" * 101}, "at most 100"),
    ],
)
def test_an_offer_needs_a_drive_and_the_licence(fields, said):
    assert said in offer(page_of(), **fields).text
    assert not Offer.objects.exists()


def test_a_failed_verify_is_a_doubt(maintainer):
    files = {f"home/alice/{name}": text for name, text in verify(bad_blocks=9).items()}
    page = page_of({"mine.tar.gz": tarred(files)})
    offer(page)
    assert "a unit failed verify" in maintainer.get("/manage/offers/").text


def test_only_a_maintainer_is_sent_all_of_a_large_file(client, maintainer, monkeypatch):
    monkeypatch.setattr("benchcatalog.visitors.views.MAX_SHOWN_BYTES", 1000)
    log = cliff_log(slow_seconds=10_000)
    offer(page := page_of({LOG_NAME: log}))
    shown = client.get(f"{page}files/1/").getvalue()
    assert len(shown) < len(log) / 2
    assert b"and so on for" in shown
    assert maintainer.get(f"{form_in_queue(maintainer)[0]}files/1/").getvalue() == log


def test_a_drive_named_as_the_catalog_has_it_is_that_drive():
    drive = make_drive()
    offer(page_of(), manufacturer="testco ", model="ONE")
    assert Offer.objects.get().drive == drive


def test_the_maintainer_corrects_and_accepts_in_one_step(maintainer):
    drive = make_drive(capacity_bytes=40 * GB)
    offer(page_of(OWN | noted("Other Thing", doubts=("It ran in a VM.",))))
    queue = maintainer.get("/manage/offers/").text
    for doubt in ("adds this drive", "“Other Thing”", "It ran in a VM.", "It covered 65%"):
        assert doubt in queue
    assert "data-chart" in queue
    decide(maintainer, drive=drive.slug, credit="K.")
    assert list(Run.objects.values_list("drive", "credit")) == [(drive.pk, "K.")]
    assert Drive.objects.count() == 1


@pytest.mark.parametrize(
    ("note", "counts"),
    [
        (CheckNote(), True),
        (CheckNote(doubt_codes=("no_flushes",)), False),
        (old_note("This file system is mounted to skip flushes, which flatters"), False),
    ],
    ids=["no doubt", "nobarrier", "nobarrier in 0.2.0"],
)
def test_an_accepted_check_keeps_its_doubts(maintainer, note, counts):
    page = page_of(check_files(note))
    assert ("skips flushes" in text_of(Client().get(page))) != counts
    offer(page, make_drive())
    decide(maintainer)
    sound = Run.objects.get().measurements.filter(comparable=True).values_list("test", flat=True)
    assert set(sound) == ({"random-read", SYNC} if counts else {"random-read"})


@pytest.mark.parametrize(("disk_bytes", "counts"), [(21 * GB, True), (2000 * GB, False)])
def test_an_accepted_check_counts_only_for_a_drive_of_its_disks_size(
    maintainer, disk_bytes, counts
):
    offer(page_of(check_files(CheckNote("USB BRIDGE", disk_bytes))), make_drive())
    decide(maintainer)
    assert Run.objects.get().comparable is counts


def test_a_check_that_lost_data_shows_no_speed_and_counts_as_a_failed_unit(maintainer):
    page = page_of(check_files(CheckNote(lost_fraction=0.75)))
    shown = text_of(Client().get(page))
    assert "This drive loses data: of 380 MB written, only about 95 MB was kept" in shown
    assert "38 MB/s" not in shown
    offer(page, make_drive())
    decide(maintainer)
    assert Run.objects.get().failed_verify
    assert not Run.objects.get().measurements.filter(comparable=True)


def test_a_declined_offer_publishes_nothing_and_is_final(client, maintainer):
    offer(page := page_of())
    form = form_in_queue(maintainer)
    assert "is declined" in decide(maintainer, "decline", model="", reply="Too short.")
    assert "declined already" in decide(maintainer, "accept", form)
    offer(page, credit="Again")
    client.post(f"{page}withdraw/")
    assert "was declined" in client.get(page).text
    assert "Too short." in client.get(page).text
    assert (Run.objects.count(), Drive.objects.count()) == (0, 0)
    assert maintainer.get(f"{form[0]}files/1/").status_code == 404


def test_double_clicks_change_nothing(maintainer):
    offer(page := page_of())
    form = form_in_queue(maintainer)
    offer(page)
    assert "is accepted as" in decide(maintainer, form=form)
    assert "accepted already" in decide(maintainer, form=form)
    assert "accepted already" in decide(maintainer, "decline", form)
    assert "was accepted" in Client().post(f"{page}withdraw/", follow=True).text
    assert Run.objects.count() == 1


MEANWHILE = {
    "changes": (lambda page: offer(page, credit="Lee"), "the visitor has changed"),
    "withdraws": (lambda page: Client().post(f"{page}withdraw/"), "has been withdrawn"),
    "deletes": (lambda page: Client().post(f"{page}delete/"), "has been withdrawn"),
    "is declined": (lambda _: offers.decline(Offer.objects.get(), ""), "declined already"),
}


@pytest.mark.parametrize("while_storing", [False, True])
@pytest.mark.parametrize(("act", "said"), MEANWHILE.values(), ids=MEANWHILE)
def test_what_happens_meanwhile_wins_and_leaves_no_drive(
    maintainer, monkeypatch, stored_files, act, said, while_storing
):
    offer(page := page_of())
    form, survey = form_in_queue(maintainer), intake.survey
    if while_storing:
        monkeypatch.setattr(intake, "survey", lambda sources: (act(page), survey(sources))[1])
    else:
        act(page)
    assert said in decide(maintainer, form=form)
    assert (Run.objects.count(), Drive.objects.count(), stored_files()) == (0, 0, [])


def test_a_failed_accept_leaves_the_offer_waiting(maintainer, monkeypatch, check_files):
    offer(page_of())

    def fail(*_):
        raise StorageError

    maintainer.raise_request_exception = False
    with monkeypatch.context() as patched:
        patched.setattr(intake, "attach_files", fail)
        assert "unavailable" in decide(maintainer)
    check_files()[0].unlink()
    assert "can only be declined" in decide(maintainer)
    assert (Drive.objects.count(), Offer.objects.waiting().count()) == (0, 1)


def test_the_same_files_make_one_run(client, maintainer):
    first, second, third = page_of(OWN), page_of({"x.tar.gz": tarred(OWN)}), page_of(OWN)
    offer(first)
    offer(second, credit="Lee")
    assert "holds the same files" in maintainer.get("/manage/offers/").text
    decide(maintainer)
    assert "has the same files already" in maintainer.get("/manage/offers/").text
    assert "adds nothing" in decide(maintainer)
    assert "had these files already" in client.get(second).text
    assert "has these files already" in offer(third).text
    assert Run.objects.get().credit == "Kim"


def test_an_offer_outlives_its_drive(maintainer):
    offer(page_of(), drive := make_drive())
    drive.delete()
    decide(maintainer)
    assert Run.objects.get().drive.name == "Testco One 20 GB"


def test_turning_uploads_off_stops_offers_but_not_deleting(client, settings):
    page = page_of()
    settings.VISITOR_UPLOADS = False
    assert offer(page).status_code == 403
    assert "Offer this result" not in client.get(page).text
    client.post(f"{page}delete/")
    assert not Check.objects.exists()
