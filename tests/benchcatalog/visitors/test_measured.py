"""A visitor's archive of `measure`, whose note anyone can forge."""

from runs.fio.run_note import FILE_NAME
from runs.ingest.analysis_jobs import analyse_run
from runs.models import Host, Run
from runs.workloads.conditions import Conditions
from tests.benchcatalog.visitors.steps import offer, page_of
from tests.benchcatalog.visitors.test_offers import form_in_queue
from tests.catalog import make_drive, make_run, standing
from tests.logs import cliff_log
from tests.measured import measured


def accepted(maintainer, drive, files):
    offer(page_of(files), drive)
    address, fields = form_in_queue(maintainer)
    maintainer.post(address, fields | {"decision": "accept"})
    analyse_run(Run.objects.get(origin="owner").pk)
    return Run.objects.get(origin="owner")


def test_its_note_gives_no_host_no_conditions_and_no_better_rank(maintainer):
    drive = make_drive()
    own = make_run(drive, host="desk", trimmed=False)
    run = accepted(maintainer, drive, measured(cliff_log(slow=100, slow_seconds=100)))
    assert run.ranked
    assert (run.host, run.known_conditions) == (None, Conditions())
    assert list(Host.objects.values_list("name", "cpu")) == [("desk", "")]
    assert standing(drive).run == own
    public = [each.name for each in run.files.public()]
    assert public
    assert not any(FILE_NAME in name for name in public)


def test_a_slow_link_still_counts_against_it(maintainer):
    at_the_limit = measured(cliff_log(0, slow_seconds=526, slow=38), link_speed="USB 480 Mb/s")
    assert not accepted(maintainer, make_drive(), at_the_limit).ranked
