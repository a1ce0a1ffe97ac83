from django.contrib import admin
from django.contrib.sitemaps import views as sitemaps
from django.urls import include, path, re_path, register_converter
from django.urls.converters import StringConverter
from django.views.generic import TemplateView

from benchcatalog.api import urls as api
from benchcatalog.articles import feed
from benchcatalog.articles.api import ArticleViewSet
from benchcatalog.mirrors.api import ChangesView, DownloadView
from benchcatalog.pages import compare, drive, home, lists, run, site, value
from benchcatalog.visitors.api import ChecksView, CheckView
from benchcatalog.web import assets, error_pages, sharing


class HostNameConverter(StringConverter):
    regex = "[A-Za-z0-9._-]+"


register_converter(HostNameConverter, "host")
admin.site.site_header = admin.site.site_title = "benchcatalog"

SITEMAPS = {"pages": site.PageSitemap, "drives": site.DriveSitemap, "articles": feed.ArticleSitemap}

api.router.register("articles", ArticleViewSet, "article")
api_patterns = [
    *api.router.urls,
    *api.urlpatterns,
    path("changes/", ChangesView.as_view(), name="changes"),
    path("catalog.zip", DownloadView.as_view(), name="download"),
    path("checks/", ChecksView.as_view(), name="checks"),
    path("checks/<slug:id>/", CheckView.as_view(), name="check"),
]

urlpatterns = [
    path("", home.home, name="home"),
    path("drives/", lists.drive_list, name="drives"),
    path("drives/<slug:slug>/", drive.drive_detail, name="drive"),
    path("compare/", compare.compare, name="compare"),
    path("value/", value.value, name="value"),
    path("runs/", lists.run_list, name="runs"),
    path("runs/<int:pk>/", run.run_detail, name="run"),
    path("hosts/<host:name>/", lists.host_detail, name="host"),
    path("method/", TemplateView.as_view(template_name="method.html"), name="method"),
    path("feed.atom", feed.NewRunsFeed(), name="feed"),
    path("robots.txt", site.robots),
    path("favicon.ico", assets.favicon),
    path(
        "sitemap.xml",
        sitemaps.index,
        {"sitemaps": SITEMAPS, "sitemap_url_name": "sitemap-section"},
        name="sitemap",
    ),
    path(
        "sitemap-<section>.xml",
        sitemaps.sitemap,
        {"sitemaps": SITEMAPS},
        name="sitemap-section",
    ),
    path("plotly.js", assets.plotly_script, name="plotly"),
    path("healthz", site.health),
    path("", include("benchcatalog.visitors.urls")),
    path("", include("benchcatalog.articles.urls")),
    re_path(
        r"^(?P<page>(?:[-\w]+/){0,2})charts/(?P<slug>[-\w]+)\.(?P<ending>png|svg)$",
        sharing.picture,
        name="picture",
    ),
    path("manage/", include("benchcatalog.manage.urls")),
    path("api/v1/", include((api_patterns, "api"))),
    path("admin/", admin.site.urls),
]

handler400 = error_pages.bad_request
handler403 = error_pages.forbidden
handler404 = error_pages.not_found
handler500 = error_pages.server_error
