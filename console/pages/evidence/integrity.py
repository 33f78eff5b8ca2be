"""What an auditor keeps, and how far the proofs reach."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from console.pages.access import page
from evidence.checkpoints.downloads import checkpoint_file, root_key_file
from evidence.checkpoints.queries import integrity
from trust.actors import Actor


@page()
def show(request: HttpRequest, actor: Actor) -> HttpResponse:
    return render(request, "pages/evidence/integrity.html", {"proofs": integrity(actor)})


@page()
def checkpoint(request: HttpRequest, actor: Actor) -> HttpResponse:
    return checkpoint_file(actor)


@page()
def root_key(request: HttpRequest, actor: Actor) -> HttpResponse:
    return root_key_file(actor)
