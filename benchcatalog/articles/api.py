"""The API of articles, and of the runs that each was written about."""

from typing import Any

from django.db.models import F, Prefetch, QuerySet
from rest_framework import serializers, viewsets

from benchcatalog.articles.models import Article, ArticleEntry, KeptRun
from benchcatalog.web.api.lists import RENDERERS


class ArticleEntrySerializer(serializers.ModelSerializer[ArticleEntry]):
    """One drive or chosen run of the comparison, with its role and price as they were."""

    drive = serializers.CharField(source="drive.slug", allow_null=True, read_only=True)
    runs = serializers.SerializerMethodField(help_text="By test, less withdrawn and moved ones.")

    class Meta:
        model = ArticleEntry
        fields = [
            *("drive", "simulated", "chosen", "of_one_run", "role"),
            *("amount", "currency", "priced_on", "price_is_old", "runs"),
        ]

    def get_runs(self, entry: ArticleEntry) -> dict[str, int]:
        return {each.test: each.run_id for each in entry.kept_runs.all() if each.run_id}


class ArticleSerializer(serializers.ModelSerializer[Article]):
    simulated = serializers.BooleanField(read_only=True)
    chart_options = serializers.DictField(
        child=serializers.CharField(), read_only=True, help_text="The defaults of its charts."
    )
    comparison = ArticleEntrySerializer(source="entries", many=True, read_only=True)

    class Meta:
        model = Article
        fields = [
            *("slug", "headline", "text", "published", "pinned", "published_at", "updated_at"),
            *("simulated", "comparison", "chart_options"),
        ]
        extra_kwargs = {"text": {"help_text": "Markdown, with `[chart: NAME]` where a chart is."}}


class ArticleViewSet(viewsets.ReadOnlyModelViewSet[Article]):
    """Published articles, newest first. Maintainers get drafts too."""

    serializer_class = ArticleSerializer
    renderer_classes = RENDERERS
    lookup_field = "slug"
    lookup_value_regex = r"[-\w]+"

    def get_queryset(self) -> QuerySet[Article, Any]:
        kept = KeptRun.objects.filter(run__published=True, run__drive=F("entry__drive"))
        return Article.objects.visible_to(self.request.user).prefetch_related(
            Prefetch("entries", ArticleEntry.objects.select_related("drive")),
            Prefetch("entries__kept_runs", kept),
        )
