from django.urls import path

from benchcatalog.visitors import offer_views, review_views, views

urlpatterns = [
    path("check/", views.start, name="check"),
    path("check/<slug:key>/", views.detail, name="check-detail"),
    path("check/<slug:key>/drive/", views.choose_drive, name="check-drive"),
    path("check/<slug:key>/delete/", views.delete, name="check-delete"),
    path("check/<slug:key>/files/<int:number>/", views.show_file, name="check-file"),
    path("check/<slug:key>/offer/", offer_views.offer, name="check-offer"),
    path("check/<slug:key>/withdraw/", offer_views.withdraw, name="check-withdraw"),
    path("manage/offers/", review_views.queue, name="manage-offers"),
    path("manage/offers/<int:pk>/", review_views.review, name="manage-offer"),
    path(
        "manage/offers/<int:pk>/files/<int:number>/",
        review_views.show_file,
        name="manage-offer-file",
    ),
]
