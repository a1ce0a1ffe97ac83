from django.contrib.auth.views import LoginView, LogoutView
from django.urls import path, re_path

from benchcatalog.accounts import login_views, views
from benchcatalog.history.views import history
from benchcatalog.manage import (
    archive,
    drives,
    host_tokens,
    hosts,
    overview,
    pins,
    prices,
    run_actions,
    runs,
    spreadsheet,
    upload,
)

login = LoginView.as_view(template_name="manage/login.html", form_class=login_views.LoginForm)

urlpatterns = [
    path("", overview.overview, name="manage"),
    path("login/", login, name="login"),
    path("logout/", LogoutView.as_view(), name="logout"),
    path("setup/", login_views.setup, name="setup"),
    path("password/", login_views.PasswordView.as_view(), name="manage-password"),
    path("maintainers/", views.people, name="manage-maintainers"),
    path("maintainers/<int:pk>/remove/", views.remove, name="manage-remove-maintainer"),
    path("history/", history, name="manage-history"),
    path("rates/", prices.rate_list, name="manage-rates"),
    re_path(
        "^rates/(?P<currency>[A-Z]{3})/delete/$", prices.delete_rate, name="manage-delete-rate"
    ),
    path("tokens/", views.tokens, name="manage-tokens"),
    path("upload/", upload.upload, name="manage-upload"),
    re_path("^upload/(?P<key>[0-9a-f]{32})/$", archive.review_plan, name="manage-archive"),
    path("spreadsheet/", spreadsheet.spreadsheet, name="manage-spreadsheet"),
    path("drives.csv", spreadsheet.export, {"ending": "csv"}, name="manage-export-csv"),
    path("drives.xlsx", spreadsheet.export, {"ending": "xlsx"}, name="manage-export-xlsx"),
    path("drives/add/", drives.add_drive, name="manage-add-drive"),
    path("drives/<slug:slug>/edit/", drives.edit_drive, name="manage-drive"),
    path("drives/<slug:slug>/delete/", drives.delete_drive, name="manage-delete-drive"),
    path("drives/<slug:slug>/history/", history, name="manage-drive-history"),
    path("drives/<slug:slug>/price/", prices.add_price, name="manage-price"),
    path("drives/<slug:slug>/price/<int:pk>/", prices.edit_price, name="manage-edit-price"),
    path(
        "drives/<slug:slug>/price/<int:pk>/delete/", prices.delete_price, name="manage-delete-price"
    ),
    path("runs/<int:pk>/", runs.edit_run, name="manage-run"),
    *(
        path(f"runs/<int:pk>/{action}/", runs.act_on_run, {"action": action}, f"manage-{action}")
        for action in run_actions.ACTIONS
    ),
    path("runs/<int:pk>/pin/", pins.pin_run, name="manage-pin"),
    path("runs/<int:pk>/pick/", runs.pick_measurement, name="manage-pick"),
    path("runs/<int:pk>/retry/", hosts.retry, name="manage-retry"),
    path("runs/<int:pk>/resume/", hosts.resume, name="manage-resume"),
    path("hosts/", hosts.host_list, name="manage-hosts"),
    path("hosts/<host:name>/", hosts.host_detail, name="manage-host"),
    path("hosts/<host:name>/token/", host_tokens.change_token, name="manage-host-token"),
    path("hosts/<host:name>/queue/", hosts.queue, name="manage-queue"),
]
