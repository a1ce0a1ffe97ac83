"""The site's default credit and licence, for runs that state none."""

from typing import Any

from django.db.models import Q, QuerySet
from django.db.models.signals import pre_save
from django.dispatch import receiver

from benchcatalog.web.identity import SiteIdentity
from runs.ingest.corrections import save_correction
from runs.models import Origin, Run

# A visitor's run has terms of its own, and nobody measured a simulated one.
OWN_ORIGINS = (Origin.WORKER, Origin.UPLOAD)


# Runs arrive by many roads, all in `runs`, which may not import the site.
@receiver(pre_save, sender=Run)
def _fill_in_new_run(instance: Run, **_: Any) -> None:
    if instance._state.adding and instance.origin in OWN_ORIGINS:
        _fill_in(instance, SiteIdentity.current())


def runs_without_terms() -> QuerySet[Run]:
    return Run.objects.filter(origin__in=OWN_ORIGINS).filter(Q(credit="") | Q(licence=""))


def fill_in_stored_runs(site: SiteIdentity) -> int:
    """Returns how many runs changed."""
    count = 0
    for run in runs_without_terms():
        if changed := _fill_in(run, site):
            save_correction(run, changed)
            count += 1
    return count


def _fill_in(run: Run, site: SiteIdentity) -> list[str]:
    """Returns the fields that it set. The site cannot license what someone else measured."""
    if run.credit not in ("", site.default_credit):
        return []
    defaults = {"credit": site.default_credit, "licence": site.default_licence}
    lacking = [name for name, value in defaults.items() if value and not getattr(run, name)]
    for name in lacking:
        setattr(run, name, defaults[name])
    return lacking
