from django.contrib.auth.views import LoginView, LogoutView
from django.urls import path

from benchcatalog.pages.manage import (
    access,
    catalog,
    host_tokens,
    hosts,
    pick,
    run_actions,
    runs,
    upload,
)

urlpatterns = [
    path("", runs.overview, name="manage"),
    path("login/", LoginView.as_view(template_name="manage/login.html"), name="login"),
    path("logout/", LogoutView.as_view(), name="logout"),
    path("setup/", access.setup, name="setup"),
    path("tokens/", access.tokens, name="manage-tokens"),
    path("upload/", upload.upload, name="manage-upload"),
    path("spreadsheet/", catalog.spreadsheet, name="manage-spreadsheet"),
    path("drives.csv", catalog.export, {"ending": "csv"}, name="manage-export-csv"),
    path("drives.xlsx", catalog.export, {"ending": "xlsx"}, name="manage-export-xlsx"),
    path("drives/<slug:slug>/price/", catalog.add_price, name="manage-price"),
    path("runs/<int:pk>/", runs.edit_run, name="manage-run"),
    *(
        path(f"runs/<int:pk>/{action}/", runs.act_on_run, {"action": action}, f"manage-{action}")
        for action in run_actions.ACTIONS
    ),
    path("runs/<int:pk>/pick/", pick.pick_measurement, name="manage-pick"),
    path("runs/<int:pk>/retry/", hosts.retry, name="manage-retry"),
    path("hosts/", hosts.host_list, name="manage-hosts"),
    path("hosts/<host:name>/", hosts.host_detail, name="manage-host"),
    path("hosts/<host:name>/token/", host_tokens.change_token, name="manage-host-token"),
    path("hosts/<host:name>/queue/", hosts.queue, name="manage-queue"),
]
