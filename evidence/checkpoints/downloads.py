"""The two files that an auditor keeps."""

from django.http import HttpResponse

from sandwatch.evidence.signing import pem_of
from trust import keys
from trust.actors import Actor, Right
from trust.audit.log import current_checkpoint


def checkpoint_file(actor: Actor) -> HttpResponse:
    actor.require(Right.READ_AUDIT)
    body, signed = current_checkpoint()
    return _file(f"checkpoint-{body.size}.json", "application/json", f"{signed}\n")


def root_key_file(actor: Actor) -> HttpResponse:
    actor.require(Right.READ_AUDIT)
    return _file("root-key.pem", "application/x-pem-file", pem_of(keys.root_key()).decode())


def _file(name: str, content_type: str, text: str) -> HttpResponse:
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return HttpResponse(text, content_type=content_type, headers=headers)
