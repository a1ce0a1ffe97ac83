"""Keeps the import paths of earlier releases working."""

import sys
from collections.abc import Sequence
from functools import partial
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType

# A released module, and the modules that now hold what it no longer does.
MOVED = {
    "benchcatalog.api.drives": ["benchcatalog.api.prices"],
    "benchcatalog.charts.details": ["benchcatalog.pages.retired"],
    "benchcatalog.charts.prices": ["benchcatalog.pages.template_tags"],
    "benchcatalog.charts.subjects": ["benchcatalog.charts.notes", "benchcatalog.pages.subjects"],
    "benchcatalog.charts.svg": ["benchcatalog.charts.bar_labels"],
    "benchcatalog.charts.sweeps": ["benchcatalog.charts.bars", "benchcatalog.pages.retired"],
    "benchcatalog.clients": ["benchcatalog.http.clients"],
    "benchcatalog.compression": ["benchcatalog.http.compression"],
    "benchcatalog.liveness": ["benchcatalog.serving.liveness"],
    "benchcatalog.local_worker": ["benchcatalog.serving.local_worker"],
    "benchcatalog.page_cache": ["benchcatalog.http.page_cache"],
    "benchcatalog.pages.compare": ["benchcatalog.pages.choices", "benchcatalog.pages.retired"],
    "benchcatalog.pages.lists": ["benchcatalog.pages.value"],
    "benchcatalog.pages.manage.access": ["benchcatalog.pages.manage.tokens"],
    "benchcatalog.pages.manage.catalog": ["benchcatalog.pages.manage.prices"],
    "benchcatalog.pages.run": ["benchcatalog.pages.run_sweeps"],
    "benchcatalog.pages.site": ["benchcatalog.pages.feed"],
    "benchcatalog.pages.template_tags": ["benchcatalog.pages.retired"],
    "benchcatalog.pages.verdict": ["runs.analysis.verdict"],
    "benchcatalog.scheduler": ["benchcatalog.serving.upkeep"],
    "benchcatalog.supervisor": ["benchcatalog.serving.supervisor"],
    "benchcatalog.uploads": ["benchcatalog.http.uploads", "benchcatalog.http.bodies"],
    "runs.analysing": ["runs.ingest.analysis_jobs"],
    "runs.analysis.measure": ["runs.analysis.curve"],
    "runs.analysis.validity": [
        "runs.analysis.caveats",
        "runs.analysis.ranking_rules",
        "runs.analysis.retired",
    ],
    "runs.comparison": [
        "runs.analysis.measured",
        "runs.rankings.comparison",
        "runs.rankings.like_for_like",
        "runs.rankings.retired",
    ],
    "runs.corrections": ["runs.ingest.corrections"],
    "runs.filters": ["runs.rankings.filters"],
    "runs.fio.groups": ["runs.fio.job_files"],
    "runs.host_reports": ["runs.hosts.reports", "runs.hosts.results"],
    "runs.intake": ["runs.ingest.intake"],
    "runs.models.runs": ["runs.models.raw_files"],
    "runs.paging": ["runs.rankings.paging"],
    "runs.raw_files": ["runs.ingest.raw_files"],
    "runs.results": ["runs.ingest.results"],
    "runs.revision": ["runs.rankings.revision"],
    "runs.standings": ["runs.rankings.standings", "runs.rankings.judging"],
    "runs.scheduling": ["runs.hosts.orders", "runs.hosts.review"],
    "runs.sweep": ["runs.upkeep"],
    "runs.value": ["runs.rankings.value"],
    "runs.worker.workloads": [
        "runs.workloads.steps",
        "runs.workloads.definitions",
        "runs.workloads.estimates",
    ],
}
RENAMED = {"sweep": "keep_up", "sweep_until": "keep_up_until"}


def _forward(old_module: str, name: str) -> object:
    """Python asks this for any name that the module itself lacks."""
    if name == "__all__" or not name.startswith("__"):
        homes = [*map(import_module, MOVED[old_module]), sys.modules[old_module]]
        names = {key: value for home in homes for key, value in vars(home).items()}
        names |= {old: names[new] for old, new in RENAMED.items() if new in names}
        names["__all__"] = [key for key in names if not key.startswith("_")]
        if name in names:
            return names[name]
    raise AttributeError(f"module {old_module!r} has no attribute {name!r}")


class _ForwardingLoader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        if self.path:
            super().exec_module(module)
        vars(module)["__getattr__"] = partial(_forward, self.name)


class _Finder:
    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name not in MOVED:
            return None
        spec = PathFinder.find_spec(name, path) or ModuleSpec(name, None)
        spec.loader = _ForwardingLoader(name, spec.origin or "")
        return spec


def keep_old_imports_working() -> None:
    sys.meta_path.insert(0, _Finder())
