from django.contrib import admin
from django.contrib.sitemaps import views as sitemaps
from django.urls import include, path, re_path, register_converter
from django.urls.converters import StringConverter
from django.views.generic import TemplateView

from benchcatalog.pages import assets, compare, drive, feed, home, lists, run, sharing, site, value


class HostNameConverter(StringConverter):
    regex = "[A-Za-z0-9._-]+"


register_converter(HostNameConverter, "host")
admin.site.site_header = admin.site.site_title = "benchcatalog"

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
        {"sitemaps": site.SITEMAPS, "sitemap_url_name": "sitemap-section"},
        name="sitemap",
    ),
    path(
        "sitemap-<section>.xml",
        sitemaps.sitemap,
        {"sitemaps": site.SITEMAPS},
        name="sitemap-section",
    ),
    path("plotly.js", assets.plotly_script, name="plotly"),
    path("healthz", site.health),
    path("", include("benchcatalog.checks.urls")),
    path("", include("benchcatalog.publication.urls")),
    re_path(
        r"^(?P<page>(?:[-\w]+/){0,2})charts/(?P<slug>[-\w]+)\.(?P<ending>png|svg)$",
        sharing.picture,
        name="picture",
    ),
    path("manage/", include("benchcatalog.pages.manage.urls")),
    path("api/v1/", include("benchcatalog.api.urls")),
    path("admin/", admin.site.urls),
]

handler400 = site.bad_request
handler403 = site.forbidden
handler404 = site.not_found
handler500 = site.server_error
