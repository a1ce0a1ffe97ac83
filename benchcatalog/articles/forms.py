"""The forms for an article, its photos and the site's details."""

from itertools import count
from typing import Any

from django import forms
from django.utils import timezone
from django.utils.text import slugify

from benchcatalog.articles import saved_comparison
from benchcatalog.articles.layout import chart_problems, option_problems
from benchcatalog.articles.models import Article
from benchcatalog.articles.photos import keep_photos, photo_problems, store_photo
from benchcatalog.articles.saved_comparison import SavedComparison
from benchcatalog.articles.selection import Selection
from benchcatalog.history.recording import record
from benchcatalog.web.identity import SiteIdentity
from benchcatalog.web.markup import footnote_problems
from drives.editing import ChangesOnlyForm
from drives.models import Drive
from drives.units import MB, format_bytes
from runs.outages import StorageError
from runs.rankings.chosen_runs import find_runs
from runs.rankings.comparison import MAX_COMPARED, Comparison, find_drives
from runs.rankings.revision import mark_changed

MAX_PHOTO_BYTES = 20 * MB
MAX_PHOTOS_AT_ONCE = 10


class IdentityForm(ChangesOnlyForm[SiteIdentity]):
    for_stored_runs = forms.BooleanField(
        label="Give them to stored runs too",
        required=False,
        help_text="Only where a run has none. Nothing that is stated is replaced.",
    )

    class Meta:
        model = SiteIdentity
        fields = ["name", "tagline", "disclosure", "about", "default_credit", "default_licence"]
        widgets = {"about": forms.Textarea({"rows": 12})}

    def store(self) -> SiteIdentity:
        site = self.save(commit=False)
        site.save(update_fields=set(self.changed_data) - {"for_stored_runs"})
        return site


class SeveralFilesInput(forms.FileInput):
    allow_multiple_selected = True


class PhotosField(forms.FileField):
    widget = SeveralFilesInput({"accept": "image/jpeg,image/png,image/webp"})

    def clean(self, data: Any, initial: Any = None) -> list[Any]:
        if not data:
            return []
        # Imported here, so that a process that is sent no photo does not hold Pillow.
        from benchcatalog.articles.photo_cleaning import PhotoError, clean_photo

        if len(data) > MAX_PHOTOS_AT_ONCE:
            raise forms.ValidationError(f"Add at most {MAX_PHOTOS_AT_ONCE} photos at a time.")
        photos = []
        for file in data:
            try:
                if file.size > MAX_PHOTO_BYTES:
                    raise PhotoError(f"is larger than {format_bytes(MAX_PHOTO_BYTES)}")
                photos.append(clean_photo(file))
            except PhotoError as error:
                raise forms.ValidationError(f"{file.name} {error}. Nothing is saved.") from error
        return photos


class PhotosForm(forms.Form):
    photos = PhotosField(
        label="Add photos",
        required=False,
        help_text="Preview adds a line for each to the text, for you to move and caption. "
        f"JPEG, PNG or WebP, up to {format_bytes(MAX_PHOTO_BYTES)}. "
        "Location and camera details are removed.",
    )

    def store_in(self, text: str) -> str:
        """Stores the photos, and returns the text with a line for each."""
        try:
            for photo in self.cleaned_data["photos"]:
                if (address := store_photo(photo).get_absolute_url()) not in text:
                    text = f"{text.rstrip()}\n\n![]({address})"
        except StorageError:
            # An error page would cost the writer the text.
            self.add_error("photos", "The storage failed, so nothing is saved. Try again later.")
        return text


class ArticleForm(ChangesOnlyForm[Article]):
    drives = forms.CharField(
        label="Drives and runs compared",
        required=False,
        max_length=3000,
        help_text="Paste a comparison's address, whose axes and range the charts then keep. "
        "Or write slugs, runs and options: SLUG run=12 x=gb. The references come along.",
    )
    renew = forms.BooleanField(
        label="Take the newest runs and prices",
        required=False,
        help_text="Changing the drives or runs does this too. Check that the text still holds.",
    )
    field_order = ["headline", "drives", "text", "pinned", "renew"]

    class Meta:
        model = Article
        fields = ["headline", "text", "pinned"]
        widgets = {"text": forms.Textarea({"rows": 20})}

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self.selection = Selection([])
        self.saved = SavedComparison(Comparison([]))
        if self.instance.pk:
            self.initial["drives"] = str(Selection.of(self.instance))
        else:
            del self.fields["renew"]

    def clean_drives(self) -> str:
        text: str = self.cleaned_data["drives"]
        self.selection = Selection.read(text)
        if problems := list(option_problems("Options", self.selection.chart_options)):
            raise forms.ValidationError(problems)
        if len(self.selection.all("drive") + self.selection.all("run")) > MAX_COMPARED:
            message = f"At most {MAX_COMPARED} drives and runs fit in one comparison."
            raise forms.ValidationError(message)
        return text

    def clean_text(self) -> str:
        text: str = self.cleaned_data["text"]
        if problems := [*photo_problems(text), *footnote_problems(text)]:
            raise forms.ValidationError(problems)
        return text

    def clean(self) -> dict[str, Any]:
        given = super().clean() or {}
        if "drives" not in given:
            return given
        self.instance.chart_options = self.selection.chart_options
        if self.takes_new_runs:
            self.saved = SavedComparison(self._todays_comparison())
        else:
            self.saved = saved_comparison.load(self.instance)
        for problem in chart_problems(given.get("text", ""), self.selection, self.saved.comparison):
            self.add_error("text", problem)
        return given

    @property
    def takes_new_runs(self) -> bool:
        return self._compares_others or self.cleaned_data["renew"]

    @property
    def _compares_others(self) -> bool:
        """Other axes alone are no reason to give up the runs and prices that the text is about."""
        if not self.instance.pk:
            return True
        before, now = Selection.read(self.initial["drives"]), self.selection
        only_axes = before.compared == now.compared and before.chart_options != now.chart_options
        return "drives" in self.changed_data and not only_axes

    def _todays_comparison(self) -> Comparison:
        drives, unknown = find_drives(self.selection.all("drive"))
        runs, unknown_runs = find_runs(self.selection.all("run"))
        comparison = Comparison.of(drives, hidden_slugs=self._hidden(), runs=runs)
        problems = [f"Not in the catalog: {', '.join(unknown)}."] if unknown else []
        problems += [f"There is no published run {pk}." for pk in unknown_runs]
        problems += [
            f"Run {each.run.pk} has no result that can be compared. Its page says why."
            for each in comparison.contenders
            if each.run and not each.drive.standing.results
        ]
        if problems:
            raise forms.ValidationError({"drives": problems})
        return comparison

    def store(self, published: bool | None) -> Article:
        """None leaves it published or a draft, as it is. The caller holds the article's lock."""
        article, takes_new_runs = self.instance, self.takes_new_runs
        compared = article.pk and _compared_in(article)
        article.updated_at = timezone.now()
        if not article.published_at:
            article.slug = _free_slug(article)
        if published is not None:
            article.published = published
        if article.published:
            article.published_at = article.published_at or article.updated_at
        article.save()
        keep_photos(article, article.text)
        if takes_new_runs:
            saved_comparison.keep(article, self.saved.comparison)
            if compared is not None and compared != _compared_in(article):
                record(f"changed the drives, runs or prices in the article “{article}”")
        mark_changed()
        return article

    def _hidden(self) -> list[str]:
        """New runs of the same drives bring back no reference that was left out."""
        if self._compares_others:
            return self.selection.all("hide")
        kept = self.instance.entries.filter(drive__isnull=False).values("drive")
        references = Drive.objects.exclude(role="none").exclude(pk__in=kept)
        return list(references.values_list("slug", flat=True))


def _compared_in(article: Article) -> list[Any]:
    entries = article.entries.order_by("position", "kept_runs__test")
    return list(entries.values_list("drive", "kept_runs__run", "site_price"))


def _free_slug(article: Article) -> str:
    base = slugify(article.headline)[:150] or "article"
    others = Article.objects.exclude(pk=article.pk)
    slugs = (base if number == 1 else f"{base}-{number}" for number in count(1))
    return next(slug for slug in slugs if not others.filter(slug=slug).exists())
