from django.urls import path

from benchcatalog.checks import offer_pages, pages, review_pages

urlpatterns = [
    path("check/", pages.start, name="check"),
    path("check/<slug:key>/", pages.detail, name="check-detail"),
    path("check/<slug:key>/drive/", pages.choose_drive, name="check-drive"),
    path("check/<slug:key>/delete/", pages.delete, name="check-delete"),
    path("check/<slug:key>/files/<int:number>/", pages.show_file, name="check-file"),
    path("check/<slug:key>/offer/", offer_pages.offer, name="check-offer"),
    path("check/<slug:key>/withdraw/", offer_pages.withdraw, name="check-withdraw"),
    path("manage/offers/", review_pages.queue, name="manage-offers"),
    path("manage/offers/<int:pk>/", review_pages.review, name="manage-offer"),
    path(
        "manage/offers/<int:pk>/files/<int:number>/",
        review_pages.show_file,
        name="manage-offer-file",
    ),
]
