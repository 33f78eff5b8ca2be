from django.urls import path

from console.pages.reviews import controls, review, reviews

urlpatterns = [
    path("controls", controls.controls, name="controls"),
    path("reviews", reviews.reviews, name="reviews"),
    path("reviews/action-items/<id:item_id>/close", reviews.close, name="action-item-close"),
    path("reviews/<id:review_id>", review.review, name="review"),
    path("reviews/<id:review_id>/download/<form>", review.download, name="review-download"),
    path("reviews/<id:review_id>/recount", review.recount, name="review-recount"),
    path("reviews/<id:review_id>/share", review.share, name="review-share"),
]
