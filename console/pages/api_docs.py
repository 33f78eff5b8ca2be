"""Swagger UI. drf-spectacular's own page has inline style, which our policy forbids."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from console.pages.access import public_page


@public_page()
def api_docs(request: HttpRequest) -> HttpResponse:
    return render(request, "pages/api_docs.html")
