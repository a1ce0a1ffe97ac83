"""The figures that a standing copies from a drive's published measurements."""

from collections.abc import Mapping, Sequence
from typing import cast

from runs.analysis.figures import cache_bytes, main_direction, may_be_heat, sustained_latency
from runs.analysis.rules.evidence import RANKED_TEST
from runs.analysis.rules.ranking import MIN_BLOCK_BYTES
from runs.analysis.rules.uses import LongWrite, Use, is_small_sync_write
from runs.models import Measurement, Standing
from runs.models.standings import PublishedResult
from runs.rankings.like_for_like import has_standard_blocks


def set_figures(standing: Standing, results: Mapping[str, Sequence[Measurement]]) -> None:
    standing.results = {test: _describe(steps) for test, steps in results.items()}
    if writes := results.get(RANKED_TEST):
        _set_sustained_write(standing, writes[0])
    if reads := results.get("sequential-read"):
        _set_sequential_read(standing, reads[-1])
    if reads := results.get("random-read"):
        _set_random_read(standing, reads[0])
    if writes := results.get("sync-write"):
        _set_sync_write(standing, writes[0])
    standing.test_count = len(results)
    for name, use in cast(dict[str, Use], standing.uses).items():
        setattr(standing, name, use["rating"])


def _describe(steps: Sequence[Measurement]) -> PublishedResult:
    caveats = {caveat["code"]: caveat for each in steps for caveat in each.provenance.caveats}
    return PublishedResult(
        run=steps[0].run_id,
        measurements=[each.pk for each in steps],
        caveats=list(caveats.values()),
        credit=steps[0].run.credit,
        licence=steps[0].run.licence,
        from_owner=steps[0].run.from_owner,
    )


def _set_sustained_write(standing: Standing, measurement: Measurement) -> None:
    if not (curve := measurement.shown_figures["curve"]):
        return
    standing.run, standing.measurement = measurement.run, measurement
    standing.began_empty = measurement.provenance.began_empty
    standing.sustained_bytes_per_second = curve["sustained_bytes_per_second"]
    standing.slowest_phase_bytes_per_second = curve["slowest_phase_bytes_per_second"]
    standing.longest_stall_seconds = curve["longest_stall_seconds"]
    standing.rated_bytes_per_second = LongWrite.of(curve).bytes_per_second
    standing.has_cliff, standing.cache_bytes = bool(curve["cliff"]), cache_bytes(curve)
    standing.cliff_cause = curve["cliff"]["cause"] if curve["cliff"] else ""
    standing.cliff_may_be_heat = bool(curve["cliff"] and may_be_heat(curve["cliff"]))
    standing.burst_bytes_per_second = curve["burst_bytes_per_second"]
    if latency := sustained_latency(measurement.shown_figures):
        standing.latency_seconds = latency["mean"]
        standing.latency_source = latency["mean_source"] or ""


def _set_sequential_read(standing: Standing, deepest: Measurement) -> None:
    """Small blocks never reach a drive's top speed."""
    if (deepest.block_bytes or MIN_BLOCK_BYTES) >= MIN_BLOCK_BYTES:
        totals = main_direction(deepest.figures)
        standing.sequential_read_bytes_per_second = totals["bytes_per_second"]


def _set_sync_write(standing: Standing, write: Measurement) -> None:
    """Drives are sorted only by 4 KiB writes, since a larger one takes longer on any of them."""
    if not (sync := write.figures["sync"]):
        return
    if is_small_sync_write(write.figures):
        standing.rated_sync_p99_seconds = sync["latency_seconds"]["p99"]
    if has_standard_blocks(write):
        standing.sync_latency_seconds = sync["latency_seconds"]["mean"]
        standing.sync_p99_seconds = sync["latency_seconds"]["p99"]
        standing.sync_iops = sync["iops"]


def _set_random_read(standing: Standing, shallowest: Measurement) -> None:
    """Only single 4 KiB reads, so that drives are sorted by like figures."""
    single = shallowest.queue_depth == 1 and (shallowest.jobs or 1) == 1
    totals = main_direction(shallowest.figures)
    if single and has_standard_blocks(shallowest) and totals["latency_seconds"]["mean"]:
        standing.random_read_iops = totals["iops"]
        standing.random_read_latency_seconds = totals["latency_seconds"]["mean"]
