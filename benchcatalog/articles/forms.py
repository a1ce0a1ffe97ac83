"""The forms for an article and for the site's name."""

import re
from itertools import count
from typing import Any
from urllib.parse import parse_qs, urlsplit

from django import forms
from django.utils import timezone
from django.utils.text import slugify

from benchcatalog.articles import saved_comparison
from benchcatalog.articles.layout import chart_problems
from benchcatalog.articles.models import Article
from benchcatalog.articles.saved_comparison import SavedComparison
from benchcatalog.web.identity import SiteIdentity
from drives.editing import ChangesOnlyForm
from drives.models import Drive
from runs.rankings.comparison import MAX_COMPARED, Comparison, find_drives
from runs.rankings.revision import mark_changed


class IdentityForm(ChangesOnlyForm[SiteIdentity]):
    class Meta:
        model = SiteIdentity
        fields = ["name", "tagline", "disclosure", "about"]
        widgets = {"about": forms.Textarea({"rows": 12})}


class ArticleForm(ChangesOnlyForm[Article]):
    drives = forms.CharField(
        label="Drives compared",
        required=False,
        max_length=3000,
        help_text="Paste a comparison's address, or list slugs. The references come along.",
    )
    renew = forms.BooleanField(
        label="Take the newest runs and prices",
        required=False,
        help_text="Changing the drives does this too. Check that the text still holds.",
    )
    field_order = ["headline", "drives", "text", "pinned", "renew"]

    class Meta:
        model = Article
        fields = ["headline", "text", "pinned"]
        widgets = {"text": forms.Textarea({"rows": 20})}

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self.chosen: list[Drive] = []
        self.hidden_slugs: list[str] = []
        if self.instance.pk:
            entries = self.instance.entries.filter(chosen=True, drive__isnull=False)
            self.initial["drives"] = " ".join(entries.values_list("drive__slug", flat=True))
        else:
            del self.fields["renew"]

    def clean_drives(self) -> str:
        text: str = self.cleaned_data["drives"]
        query = parse_qs(urlsplit(f"?{text.partition('?')[2]}").query)
        slugs = query.get("drive", []) if "?" in text else re.findall(r"[^\s,;]+", text.lower())
        self.chosen, unknown = find_drives(slugs)
        self.hidden_slugs = query.get("hide", [])
        if unknown or (text and not slugs):
            raise forms.ValidationError(f"Not in the catalog: {', '.join(unknown) or text}.")
        if len(self.chosen) > MAX_COMPARED:
            raise forms.ValidationError(f"At most {MAX_COMPARED} drives fit in one comparison.")
        return text

    def clean(self) -> dict[str, Any]:
        given = super().clean() or {}
        if "text" in given and "drives" in given:
            for problem in chart_problems(given["text"], has_drives=bool(self.chosen)):
                self.add_error("text", problem)
        return given

    @property
    def takes_new_runs(self) -> bool:
        return not self.instance.pk or self.cleaned_data["renew"] or "drives" in self.changed_data

    def comparison(self) -> SavedComparison:
        """What saving would keep."""
        if self.takes_new_runs:
            return SavedComparison(Comparison.of(self.chosen, hidden_slugs=self._hidden()))
        return saved_comparison.load(self.instance)

    def store(self, published: bool | None) -> Article:
        """None leaves it published or a draft, as it is. The caller holds the article's lock."""
        article, takes_new_runs, hidden_slugs = self.instance, self.takes_new_runs, self._hidden()
        article.updated_at = timezone.now()
        if not article.published_at:
            article.slug = _free_slug(article)
        if published is not None:
            article.published = published
        if article.published:
            article.published_at = article.published_at or article.updated_at
        article.save()
        if takes_new_runs:
            saved_comparison.keep(article, self.chosen, hidden_slugs)
        mark_changed()
        return article

    def _hidden(self) -> list[str]:
        """New runs of the same drives bring back no reference that was left out."""
        if not self.instance.pk or "drives" in self.changed_data:
            return self.hidden_slugs
        kept = self.instance.entries.filter(drive__isnull=False).values("drive")
        references = Drive.objects.exclude(role="none").exclude(pk__in=kept)
        return list(references.values_list("slug", flat=True))


def _free_slug(article: Article) -> str:
    base = slugify(article.headline)[:150] or "article"
    others = Article.objects.exclude(pk=article.pk)
    slugs = (base if number == 1 else f"{base}-{number}" for number in count(1))
    return next(slug for slug in slugs if not others.filter(slug=slug).exists())
