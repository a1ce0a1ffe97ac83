"""The routes of the catalog's API. The site's own `urls` adds those of its features."""

from django.urls import path
from drf_spectacular.views import SpectacularAPIView, SpectacularSwaggerSplitView
from rest_framework.routers import DefaultRouter

from benchcatalog.api import drives, hosts, measurements, prices, rankings, runs, worker

router = DefaultRouter()
router.include_format_suffixes = False
router.register("drives", drives.DriveViewSet)
router.register("prices", prices.PriceViewSet)
router.register("exchange-rates", prices.ExchangeRateViewSet, "exchange-rate")
router.register("hosts", hosts.HostViewSet)
router.register("runs", runs.RunViewSet, "run")
router.register("measurements", measurements.MeasurementViewSet, "measurement")
router.register("rankings", rankings.RankingViewSet, "ranking")
router.register("worker", worker.WorkerViewSet, "worker")

# Beside the router's.
urlpatterns = [
    path("drives/<slug:slug>/copy-time/", rankings.CopyTimeView.as_view(), name="copy-time"),
    path("compare/", rankings.CompareView.as_view(), name="compare"),
    path("files/<int:pk>/", runs.FileDownloadView.as_view(), name="file-download"),
    path("schema/", SpectacularAPIView.as_view(), name="schema"),
    path("docs/", SpectacularSwaggerSplitView.as_view(url_name="api:schema"), name="docs"),
]
