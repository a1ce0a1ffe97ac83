from django.urls import path
from drf_spectacular.views import SpectacularAPIView, SpectacularSwaggerSplitView
from rest_framework.routers import DefaultRouter

from benchcatalog.api import articles, drives, hosts, measurements, prices, rankings, runs, worker
from benchcatalog.checks.api import ChecksView, CheckView
from benchcatalog.mirrors.api import ChangesView, DownloadView

router = DefaultRouter()
router.include_format_suffixes = False
router.register("drives", drives.DriveViewSet)
router.register("prices", prices.PriceViewSet)
router.register("exchange-rates", prices.ExchangeRateViewSet, "exchange-rate")
router.register("hosts", hosts.HostViewSet)
router.register("runs", runs.RunViewSet, "run")
router.register("measurements", measurements.MeasurementViewSet, "measurement")
router.register("rankings", rankings.RankingViewSet, "ranking")
router.register("articles", articles.ArticleViewSet, "article")
router.register("worker", worker.WorkerViewSet, "worker")

app_name = "api"
urlpatterns = [
    *router.urls,
    path("drives/<slug:slug>/copy-time/", rankings.CopyTimeView.as_view(), name="copy-time"),
    path("compare/", rankings.CompareView.as_view(), name="compare"),
    path("files/<int:pk>/", runs.FileDownloadView.as_view(), name="file-download"),
    path("changes/", ChangesView.as_view(), name="changes"),
    path("catalog.zip", DownloadView.as_view(), name="download"),
    path("checks/", ChecksView.as_view(), name="checks"),
    path("checks/<slug:id>/", CheckView.as_view(), name="check"),
    path("schema/", SpectacularAPIView.as_view(), name="schema"),
    path("docs/", SpectacularSwaggerSplitView.as_view(url_name="api:schema"), name="docs"),
]
