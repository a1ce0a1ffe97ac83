from django.urls import path

from benchcatalog.publication import editing, pages

urlpatterns = [
    path("about/", pages.about, name="about"),
    path("articles/", pages.article_list, name="articles"),
    path("articles/<slug:slug>/", pages.article_detail, name="article"),
    path("manage/site/", editing.edit_identity, name="manage-site"),
    path("manage/articles/new/", editing.edit_article, name="manage-new-article"),
    path("manage/articles/<int:pk>/", editing.edit_article, name="manage-article"),
]
