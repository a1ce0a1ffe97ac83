"""What is tested: a product at one capacity."""

from collections.abc import Iterable, Iterator
from itertools import count
from typing import Any, Self

from anyascii import anyascii
from django.core.exceptions import ValidationError
from django.core.validators import MaxLengthValidator, MinValueValidator
from django.db import models, transaction
from django.db.models import Q
from django.db.models.functions import Lower
from django.urls import reverse
from django.utils.text import slugify

from drives.models.rules import above_zero, one_of
from drives.names.makers import spellings
from drives.units import format_bytes

MAX_NOTES_LENGTH = 5000
MAX_NAME_CHARACTERS = 165


class Kind(models.TextChoices):
    SSD = "ssd", "SSD"
    HDD = "hdd", "Hard drive"
    OTHER = "other", "Other"


class Interface(models.TextChoices):
    SATA = "sata", "SATA"
    NVME = "nvme", "NVMe"
    SAS = "sas", "SAS"
    USB = "usb", "USB"
    OTHER = "other", "Other"
    UNKNOWN = "unknown", "Unknown"


class FlashType(models.TextChoices):
    SLC = "slc", "SLC"
    MLC = "mlc", "MLC"
    TLC = "tlc", "TLC"
    QLC = "qlc", "QLC"
    UNKNOWN = "unknown", "Unknown"


class Dram(models.TextChoices):
    NONE = "none", "No DRAM"
    HOST_BUFFER = "host_buffer", "Host memory buffer"
    OWN = "own", "Own DRAM"
    UNKNOWN = "unknown", "Unknown"


class Recording(models.TextChoices):
    CMR = "cmr", "CMR"
    SMR = "smr", "SMR"
    UNKNOWN = "unknown", "Unknown"


class Role(models.TextChoices):
    NONE = "none", "None"
    HDD_BASELINE = "hdd_baseline", "HDD baseline"
    PREMIUM_REFERENCE = "premium_reference", "Premium reference"


def made_by(maker: str, field: str = "manufacturer") -> Q:
    """In any of the maker's spellings: WD is Western Digital."""
    return Q(*((f"{field}__iexact", name) for name in spellings(maker)), _connector=Q.OR)


class DriveQuerySet(models.QuerySet["Drive"]):
    def named(self, manufacturer: str, model: str, capacity_bytes: int) -> Self:
        return self.filter(
            made_by(manufacturer), model__iexact=model, capacity_bytes=capacity_bytes
        )

    def references_for(self, *, simulated: bool) -> Self:
        """Simulated and real drives never serve as each other's reference."""
        roles = [Role.HDD_BASELINE, Role.PREMIUM_REFERENCE]
        return self.filter(role__in=roles, simulated=simulated).order_by("role", "slug")

    def by_slugs(self, slugs: Iterable[str]) -> dict[str, "Drive"]:
        """The drives that have these slugs, or else once had them."""
        asked = {slug for slug in slugs if "\0" not in slug}
        found = {drive.slug: drive for drive in self.filter(slug__in=asked)}
        if missing := asked - found.keys():
            former = self.filter(former_slugs__slug__in=missing)
            for drive in former.annotate(asked_slug=models.F("former_slugs__slug")):
                found[vars(drive)["asked_slug"]] = drive
        return found


class Drive(models.Model):
    """A product at one capacity. What nobody knows is "unknown" or null, never "no" or 0."""

    manufacturer = models.CharField(max_length=60)
    model = models.CharField(max_length=100)
    part_number = models.CharField(max_length=60, blank=True)
    slug = models.SlugField(
        max_length=190, unique=True, blank=True, help_text="Made from the name if left empty."
    )
    capacity_bytes = models.BigIntegerField(validators=[MinValueValidator(1)])
    kind = models.CharField(max_length=10, choices=Kind)
    interface = models.CharField(max_length=10, choices=Interface, default=Interface.UNKNOWN)
    form_factor = models.CharField(max_length=30, blank=True)
    flash_type = models.CharField(max_length=10, choices=FlashType, default=FlashType.UNKNOWN)
    dram = models.CharField("DRAM", max_length=12, choices=Dram, default=Dram.UNKNOWN)
    dram_bytes = models.BigIntegerField(
        "DRAM bytes", null=True, blank=True, validators=[MinValueValidator(1)]
    )
    rpm = models.IntegerField("RPM", null=True, blank=True, validators=[MinValueValidator(1)])
    recording = models.CharField(max_length=10, choices=Recording, default=Recording.UNKNOWN)
    advertised_write_bytes_per_second = models.BigIntegerField(
        null=True, blank=True, validators=[MinValueValidator(1)]
    )
    endurance_bytes = models.BigIntegerField(
        null=True, blank=True, validators=[MinValueValidator(1)], help_text="As its maker rates it."
    )
    power_loss_protection = models.BooleanField("power-loss protection", null=True, blank=True)
    controller = models.CharField(max_length=100, blank=True)
    other_names = models.CharField(
        max_length=300,
        blank=True,
        help_text="A search finds these too. Such as SA400S37; KINGSTON SA400S37120G.",
    )
    notes = models.TextField(
        max_length=MAX_NOTES_LENGTH,
        blank=True,
        validators=[MaxLengthValidator(MAX_NOTES_LENGTH)],
        help_text="Shown on its page. Markdown.",
    )
    role = models.CharField(max_length=20, choices=Role, default=Role.NONE, db_index=True)
    simulated = models.BooleanField(default=False, editable=False)

    objects = DriveQuerySet.as_manager()

    class Meta:
        ordering = ["slug"]
        constraints = [
            models.UniqueConstraint(
                Lower("manufacturer"),
                Lower("model"),
                "capacity_bytes",
                "simulated",
                name="one_drive_per_product_and_capacity",
                violation_error_message="This model at this capacity is already in the catalog.",
            ),
            models.UniqueConstraint(
                fields=["simulated"],
                condition=Q(role=Role.HDD_BASELINE),
                name="one_hdd_baseline",
                violation_error_message="Another drive is already the HDD baseline.",
            ),
            models.CheckConstraint(
                condition=~Q(role=Role.HDD_BASELINE) | Q(kind=Kind.HDD),
                name="hdd_baseline_is_a_hard_drive",
                violation_error_message="Only a hard drive can be the HDD baseline.",
            ),
            above_zero("capacity_bytes"),
            above_zero("dram_bytes"),
            above_zero("rpm"),
            above_zero("endurance_bytes"),
            above_zero("advertised_write_bytes_per_second"),
            one_of("kind", Kind),
            one_of("interface", Interface),
            one_of("flash_type", FlashType),
            one_of("dram", Dram),
            one_of("recording", Recording),
            one_of("role", Role),
        ]

    def __str__(self) -> str:
        return f"{self.name} (simulated)" if self.simulated else self.name

    @transaction.atomic
    def save(self, *args: Any, **kwargs: Any) -> None:
        fields = kwargs.get("update_fields")
        is_baseline = self.role == Role.HDD_BASELINE and (fields is None or "role" in fields)
        if is_baseline and (replaced := self.other_baseline()):
            replaced.role = Role.NONE
            replaced.save(update_fields=["role"])
        self.slug = self.slug or self._free_slug()
        stored_slug = Drive.objects.filter(pk=self.pk).values_list("slug", flat=True)
        before = stored_slug.first()
        super().save(*args, **kwargs)
        if (after := stored_slug.first() or self.slug) != before:
            FormerSlug.objects.filter(slug=after).delete()
            if before:
                FormerSlug.objects.update_or_create(slug=before, defaults={"drive": self})

    def get_absolute_url(self) -> str:
        return reverse("drive", args=[self.slug])

    def clean(self) -> None:
        """Refuses a second entry under another spelling of the maker, which no constraint sees."""
        if not (self.manufacturer and self.capacity_bytes):
            return
        twins = Drive.objects.named(self.manufacturer, self.model, self.capacity_bytes)
        twins = twins.filter(simulated=self.simulated)
        twin = twins.exclude(manufacturer__iexact=self.manufacturer).first()
        # Two that are both stored already can still be edited.
        if twin and not twins.filter(pk=self.pk).exists():
            raise ValidationError({"model": f"This drive is already in the catalog, as {twin}."})

    def get_constraints(self) -> list[Any]:
        """Those to check beforehand. Saving a second HDD baseline replaces the first."""
        return [(Drive, [r for r in self._meta.constraints if r.name != "one_hdd_baseline"])]

    def validate_constraints(self, exclude: Any = None) -> None:
        # Forms leave `simulated` out, which would make Django skip the rules that mention it.
        super().validate_constraints(exclude=set(exclude or ()) - {"simulated"})

    @property
    def name(self) -> str:
        return f"{self.manufacturer} {self.model} {format_bytes(self.capacity_bytes)}"

    def other_baseline(self) -> "Drive | None":
        baselines = Drive.objects.filter(role=Role.HDD_BASELINE, simulated=self.simulated)
        return baselines.exclude(pk=self.pk).first()

    def possible_slugs(self) -> Iterator[str]:
        return slugs_for(f"{self.manufacturer} {self.model}", self.capacity_bytes)

    def _free_slug(self) -> str:
        others = Drive.objects.exclude(pk=self.pk)
        return next(slug for slug in self.possible_slugs() if not others.by_slugs([slug]))


class FormerSlug(models.Model):
    """An address that a drive once had. It redirects, so that links keep working."""

    slug = models.SlugField(max_length=190, unique=True)
    drive = models.ForeignKey(Drive, models.CASCADE, related_name="former_slugs")

    def __str__(self) -> str:
        return self.slug


def slugs_for(name: str, capacity_bytes: int) -> Iterator[str]:
    """The plainest first, and then numbered ones."""
    if not name.isascii():
        # slugify() drops the letters of other scripts. Signs such as ® are better dropped.
        name = "".join(anyascii(each) if each.isalpha() else each for each in name)
    capacity = slugify(format_bytes(capacity_bytes).replace(" ", "").replace(".", "-"))
    base = f"{slugify(name)[:MAX_NAME_CHARACTERS] or 'drive'}-{capacity}"
    return (base if number == 1 else f"{base}-{number}" for number in count(1))
