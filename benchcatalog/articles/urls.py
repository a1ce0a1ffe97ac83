from django.urls import path, re_path

from benchcatalog.articles import editing_views, views

urlpatterns = [
    path("about/", views.about, name="about"),
    path("articles/", views.article_list, name="articles"),
    path("articles/<slug:slug>/", views.article_detail, name="article"),
    re_path(r"^photos/(?P<name>[0-9a-f]+\.(?:jpg|png))$", views.photo, name="photo"),
    path("manage/site/", editing_views.edit_identity, name="manage-site"),
    path("manage/articles/new/", editing_views.edit_article, name="manage-new-article"),
    path("manage/articles/<int:pk>/", editing_views.edit_article, name="manage-article"),
]
