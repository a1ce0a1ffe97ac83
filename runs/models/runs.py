"""One benchmark of one drive."""

from datetime import datetime
from typing import TYPE_CHECKING, Any, Self

from django.core.exceptions import ValidationError
from django.core.validators import MinValueValidator
from django.db import models
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone

from drives.models import Drive, Kind, one_of, validate_not_ancient, validate_not_future
from runs.analysis.ceilings import link_is_below_best
from runs.analysis.findings import Findings
from runs.analysis.measured import credit_line
from runs.analysis.rules.caveats import in_brief, tool_in
from runs.analysis.rules.validity import OTHER_HARDWARE, SEVERAL_DRIVES, Status
from runs.fio.records import Workload
from runs.models.events import update_runs
from runs.models.hosts import Device, Host
from runs.workloads.conditions import CONDITIONS, Conditions, names_raid
from runs.workloads.definitions import WORKLOADS

WORKLOAD_CHOICES = [(name, workload.title) for name, workload in WORKLOADS.items()]
STATUS_CHOICES = [(status.value, status.value.capitalize()) for status in Status]


def workload_choices() -> list[tuple[str, str]]:
    """A function, so that a new workload needs no migration."""
    return WORKLOAD_CHOICES


def no_findings() -> dict[str, None]:
    return dict.fromkeys(Findings.__annotations__)


class State(models.TextChoices):
    QUEUED = "queued"
    RUNNING = "running"
    ANALYSING = "analysing"
    DONE = "done"
    FAILED = "failed"
    CANCELLED = "cancelled"
    LOST = "lost"


# A lost run may still be writing, so it holds its device and host like a running one.
HOLDING_STATES = [State.RUNNING, State.LOST]
OPEN_STATES = [State.QUEUED, State.RUNNING, State.LOST, State.ANALYSING]


class Origin(models.TextChoices):
    WORKER = "worker"
    UPLOAD = "upload"
    SIMULATED = "simulated"
    OWNER = "owner", "Sent in by an owner"


class Target(models.TextChoices):
    DEVICE = "device", "The raw device"
    FILE = "file", "A file"


def validate_measured_at(moment: datetime) -> None:
    validate_not_ancient(moment.date())
    validate_not_future(moment.date())


# What `Run.unit` reads.
UNIT_FIELDS = [
    *("drive", "device_identity", "identity_is_own", "insertion", "order_key"),
    *("controller", "link_speed"),
]


class RunQuerySet(models.QuerySet["Run"]):
    def published(self) -> Self:
        return self.filter(published=True)

    def visible_to(self, user: Any) -> Self:
        return self if user.is_staff else self.published()

    def withdraw_unreadable(self) -> None:
        """Files that hold no results may be anything at all, so only maintainers see them."""
        unread = self.published().filter(device=None, analysis_version=None)
        update_runs(
            unread.exclude(error=""),
            "withdrew the unreadable",
            published=False,
            publish_when_read=True,
        )

    def in_states(self, *states: str) -> Self:
        """For states that few runs have. SQLite would otherwise read all of a host's runs."""
        return self.filter(pk__in=Run.objects.filter(state__in=states).values("pk"))

    def listed(self) -> Self:
        """With what a list shows, and without the columns that can be large."""
        bulky = ("job_files", "skipped", "temperatures", "progress", "findings")
        return self.select_related("drive", "host").defer(*bulky)


class Run(models.Model):
    drive = models.ForeignKey(Drive, models.PROTECT, related_name="runs")
    host = models.ForeignKey(Host, models.PROTECT, null=True, blank=True, related_name="runs")
    origin = models.CharField(max_length=10, choices=Origin, default=Origin.UPLOAD, editable=False)
    state = models.CharField(
        max_length=10, choices=State, default=State.ANALYSING, editable=False, db_index=True
    )
    error = models.TextField(blank=True, editable=False)
    published = models.BooleanField(default=True, help_text="Withdrawn runs are not public.")
    # It is withdrawn only because its files could not be read.
    publish_when_read = models.BooleanField(default=False, editable=False)
    credit = models.CharField(max_length=200, blank=True, help_text="Who measured it.")
    licence = models.CharField(max_length=100, blank=True, help_text="Such as CC BY 4.0.")
    created_at = models.DateTimeField(default=timezone.now, editable=False)
    measured_at = models.DateTimeField(
        default=timezone.now,
        validators=[validate_measured_at],
        help_text="If it is not stated, that of fio's report, or else of the upload.",
    )
    # A maintainer has stated `measured_at`, so no analysis replaces it.
    date_stated = models.BooleanField(default=False, editable=False)
    # Its folder in the archive of several drives that it came from.
    archive_folder = models.TextField(blank=True, editable=False)

    # Conditions. The first three count only where the files do not say.
    workload = models.CharField(max_length=20, choices=workload_choices, blank=True)
    block_bytes = models.IntegerField(null=True, blank=True, validators=[MinValueValidator(1)])
    queue_depth = models.IntegerField(null=True, blank=True, validators=[MinValueValidator(1)])
    target = models.CharField(max_length=10, choices=Target, blank=True)
    trimmed = models.BooleanField("TRIM beforehand", null=True, blank=True)
    filled_first = models.BooleanField("full beforehand", null=True, blank=True)
    rest_seconds = models.PositiveIntegerField(null=True, blank=True)
    controller = models.CharField(max_length=200, blank=True)
    behind_raid = models.BooleanField("behind a RAID controller", null=True, blank=True)
    link_speed = models.CharField(max_length=200, blank=True)
    link_below_best = models.BooleanField("link below the drive's best", null=True, blank=True)
    firmware = models.CharField(max_length=200, blank=True)
    # Only a worker notes these. `Conditions` says what they are.
    identity_is_own = models.BooleanField(null=True, blank=True)
    insertion = models.CharField(max_length=64, blank=True)
    disk_model = models.CharField(max_length=200, blank=True)
    disk_bytes = models.PositiveBigIntegerField(null=True, blank=True)

    notes = models.TextField(blank=True, max_length=5000, help_text="Shown on its page. Markdown.")
    picked_measurement = models.TextField(
        blank=True, help_text="The name of this drive's measurement, if the files hold several."
    )

    pin_reason = models.CharField(
        max_length=300,
        blank=True,
        help_text="Why this run stands for its drive, in place of the newest. Empty unless pinned.",
    )

    # What the analysis found.
    fingerprint = models.CharField(max_length=64, blank=True, editable=False, db_index=True)
    analysis_version = models.PositiveIntegerField(null=True, editable=False)
    status = models.CharField(
        max_length=12, choices=STATUS_CHOICES, default=Status.UNRANKED.value, editable=False
    )
    reasons = models.JSONField(default=list, editable=False)
    caveats = models.JSONField(default=list, editable=False)
    judged_position = models.PositiveIntegerField(null=True, editable=False)
    sustained_bytes_per_second = models.FloatField(null=True, editable=False)
    # Of a write that is usable but may be all cache. The drive sustains no more than this.
    at_most_bytes_per_second = models.FloatField(null=True, editable=False)
    tests = models.JSONField(default=list, editable=False)
    has_curve = models.BooleanField(default=False, editable=False)
    # It has a result that may stand for its drive, of a test other than the sustained write.
    comparable = models.BooleanField(default=False, editable=False)
    if TYPE_CHECKING:
        findings: Findings
    else:
        findings = models.JSONField(default=no_findings, editable=False)
    failed_verify = models.BooleanField(default=False, editable=False)
    # This run, or another of the same unit, failed verify.
    unit_failed = models.BooleanField(default=False, editable=False)

    # The order to a test host. The identity is for maintainers only.
    device = models.ForeignKey(
        Device, models.PROTECT, null=True, editable=False, related_name="runs"
    )
    device_identity = models.CharField(max_length=200, blank=True, editable=False)
    device_size_bytes = models.PositiveBigIntegerField(null=True, editable=False)
    erase_confirmed = models.BooleanField(default=False, editable=False)
    ordered_rest_seconds = models.PositiveIntegerField(default=0, editable=False)
    duration_seconds = models.PositiveIntegerField(null=True, editable=False)
    pause_seconds = models.JSONField(null=True, editable=False)
    # Runs that were queued together, as a suite is, share this.
    order_key = models.CharField(max_length=64, blank=True, editable=False, db_index=True)
    cancel_requested = models.BooleanField(default=False, editable=False)
    worker_nonce = models.CharField(max_length=64, blank=True, editable=False)
    heartbeat_at = models.DateTimeField(null=True, editable=False)
    # The state that the worker asked for; the run takes it once its files are analysed.
    outcome = models.CharField(max_length=10, choices=State, blank=True, editable=False)

    # Who is analysing it, and when the broker was last told.
    enqueued_at = models.DateTimeField(null=True, editable=False)
    # The last version of the analysis that ended on it, with or without success.
    tried_version = models.PositiveIntegerField(default=0, editable=False, db_index=True)
    analysis_attempts = models.PositiveIntegerField(default=0, editable=False)
    analysis_nonce = models.CharField(max_length=64, blank=True, editable=False)
    analysis_lease_until = models.DateTimeField(null=True, editable=False)

    progress = models.JSONField(null=True, editable=False)
    temperatures = models.JSONField(default=list, editable=False)
    skipped = models.JSONField(default=list, editable=False)
    job_files = models.JSONField(default=dict, editable=False)

    objects = RunQuerySet.as_manager()

    class Meta:
        ordering = ["-id"]
        # Rows are wide, so lists count and sort from these. The last starts with the drive,
        # as SQLite would otherwise use it to find one drive's runs among all the ranked ones.
        indexes = [
            models.Index(fields=["published", "id"], name="published_runs"),
            models.Index(fields=["measured_at"], name="runs_by_date"),
            models.Index(
                fields=["measured_at", "has_curve"],
                condition=Q(published=True),
                name="published_by_date",
            ),
            models.Index(fields=["host"], condition=Q(published=True), name="runs_by_host"),
            models.Index(fields=["state"], condition=Q(published=True), name="runs_by_state"),
            models.Index(
                fields=["drive", "published", "status", "workload", "origin"], name="run_filters"
            ),
        ]
        constraints = [
            models.UniqueConstraint(
                fields=["drive", "fingerprint"],
                condition=~Q(fingerprint=""),
                name="one_run_per_drive_and_files",
                violation_error_message="That drive already has a run of these files.",
            ),
            models.UniqueConstraint(
                fields=["device"], condition=Q(state__in=HOLDING_STATES), name="one_run_per_device"
            ),
            models.UniqueConstraint(
                fields=["host"], condition=Q(state__in=HOLDING_STATES), name="one_run_per_host"
            ),
            models.CheckConstraint(
                condition=~Q(state__in=[State.QUEUED, *HOLDING_STATES])
                | Q(device__isnull=False, host__isnull=False),
                name="ordered_run_has_a_device",
            ),
            models.CheckConstraint(
                condition=Q(status=Status.UNRANKED.value) | Q(judged_position__isnull=False),
                name="rated_run_has_a_measurement",
            ),
            one_of("state", State),
            one_of("origin", Origin),
        ]

    def __str__(self) -> str:
        return f"Run {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("run", args=[self.pk])

    def clean(self) -> None:
        drive, host = getattr(self, "drive", None), self.host
        for field, record in (("drive", drive), ("host", host)):
            if record and record.simulated != self.simulated:
                message = f"{record} cannot have this run: simulated and real data never mix."
                raise ValidationError({field: message})
        if self.pk:
            self._check_correction()

    def _check_correction(self) -> None:
        same_files = Run.objects.filter(drive=self.drive_id, fingerprint=self.fingerprint)
        if self.fingerprint and same_files.exclude(pk=self.pk).exists():
            raise ValidationError({"drive": "That drive already has a run of these files."})
        picked = self.picked_measurement
        stored = Run.objects.filter(pk=self.pk, picked_measurement=picked)
        if picked and not stored.exists() and picked not in map(str, self.measurements.all()):
            raise ValidationError(
                {"picked_measurement": "The run has no measurement of that name."}
            )
        if self.pin_reason and not Run.objects.filter(pk=self.pk, pin_reason=self.pin_reason):
            self._check_pin()
        if self.device and self.host != self.device.host:
            raise ValidationError({"host": "A test host's run stays with that host."})
        unfinished = Run.objects.filter(pk=self.pk, state__in=[State.QUEUED, *HOLDING_STATES])
        if unfinished.exclude(measured_at=self.measured_at).exists():
            raise ValidationError({"measured_at": "A run's date can be changed once it has ended."})
        # Otherwise a queued read could be turned into an erase that nobody confirmed.
        if self.device and not Run.objects.filter(pk=self.pk, workload=self.workload).exists():
            raise ValidationError({"workload": "A test host's run keeps its workload."})

    def _check_pin(self) -> None:
        if not self.is_pinned:
            raise ValidationError({"pin_reason": "Only a published, ranked run can be pinned."})
        rated = Run.objects.published().filter(drive=self.drive_id).exclude(status=Status.UNRANKED)
        if self.from_owner and rated.exclude(origin=Origin.OWNER).exists():
            raise ValidationError({"pin_reason": "An owner's run never replaces the site's own."})

    @property
    def is_pinned(self) -> bool:
        """A pin has no effect for as long as its run is not ranked."""
        return bool(self.pin_reason) and self.published and self.ranked

    @property
    def simulated(self) -> bool:
        return self.origin == Origin.SIMULATED

    @property
    def from_owner(self) -> bool:
        return self.origin == Origin.OWNER

    @property
    def is_open(self) -> bool:
        return self.state in OPEN_STATES

    @property
    def is_unread(self) -> bool:
        """An upload in which no results have been found yet. Its files are not public."""
        return self.device_id is None and self.analysis_version is None

    @property
    def worker_error(self) -> str:
        """The worker's account of a run that went wrong. No analysis replaces it."""
        return self.error if self.outcome in (State.FAILED, State.CANCELLED) else ""

    @property
    def ranked(self) -> bool:
        return self.status == Status.RANKED

    @property
    def completed(self) -> bool:
        return self.outcome in ("", State.DONE)

    @property
    def holds_several_drives(self) -> bool:
        return any(reason["code"] == SEVERAL_DRIVES["code"] for reason in self.reasons)

    @property
    def may_be_other_hardware(self) -> bool:
        """Its curve must not be shown as the drive's own."""
        return any(reason["code"] in OTHER_HARDWARE for reason in self.reasons)

    @property
    def unit(self) -> tuple[int, str | int]:
        """The physical drive. Where nothing tells it from others, the run stands alone."""
        is_own = self.identity_is_own
        if is_own is None:
            # Workers up to release 0.2.0 do not say. A loop device's identity is a path.
            on_usb = "USB" in f"{self.controller} {self.link_speed}"
            is_own = not on_usb and not self.device_identity.startswith("/")
        if not self.device_identity:
            return self.drive_id, self.insertion or self.pk
        if is_own:
            return self.drive_id, self.device_identity
        return self.drive_id, self.insertion or self.order_key or self.pk

    @property
    def title(self) -> str:
        """What it measured, or else what it was meant to."""
        tests = [WORKLOADS[test].title for test in self.tests if test in WORKLOADS]
        if len(tests) > 2:
            return f"{len(tests)} tests"
        if self.tests and not tests:
            return "Other test"
        return " and ".join(tests).capitalize() or self.get_workload_display()

    @property
    def tool(self) -> str | None:
        """Where its files are of several tools, each measurement names its own."""
        return tool_in(self.caveats) if self.tests else None

    @property
    def credit_line(self) -> str:
        return credit_line(self.credit, self.licence, from_owner=self.from_owner)

    @property
    def remarks(self) -> str:
        return in_brief(self.caveats, self.credit_line)

    def stated_workload(self) -> Workload:
        pattern = WORKLOADS[self.workload].jobs[0].pattern if self.workload else None
        return Workload(pattern, self.block_bytes, self.queue_depth)

    @property
    def known_conditions(self) -> Conditions:
        conditions = Conditions(**{name: getattr(self, name) for name in CONDITIONS})
        if self.drive.kind == Kind.HDD:
            # Most hard drives have no TRIM to leave out.
            conditions.trimmed = None
        if self.behind_raid is None and names_raid(self.controller):
            conditions.behind_raid = True
        if self.link_below_best is None and link_is_below_best(
            self.link_speed, self.drive.interface, self.drive.advertised_write_bytes_per_second or 0
        ):
            conditions.link_below_best = True
        return conditions
