"""Making, reading and spoiling packs, and editing the event store behind its back."""

import json
import zipfile
from datetime import timedelta

from django.utils import timezone

from evidence.packs.actions import request_pack
from evidence.packs.building import build_to
from evidence.packs.writing import Writer
from ingest.seals.sealing import seal_pending
from runbooks.folding import fold_events
from sandwatch.evidence.manifest import MANIFEST
from trust import keys
from trust.actors import SYSTEM
from trust.audit.log import current_checkpoint


def today():
    now = timezone.now()
    return {"start": now - timedelta(days=1), "end": now + timedelta(minutes=1)}


def exported(folder, actor=SYSTEM, **terms):
    about = {} if {"incident", "grant", "start"} & set(terms) else today()
    pack = request_pack(actor, by_caller=True, **about, **terms)
    build_to(pack, folder / pack.filename, lambda stage, share: None)
    return folder / pack.filename


def files_of(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def rows_of(path, table):
    return [json.loads(line) for line in files_of(path)[f"tables/{table}.ndjson"].splitlines()]


def zipped(path, files):
    """`files` are pairs, since a name may come twice."""
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in files:
            archive.writestr(name, content)
    return path


def signed_again(path, files):
    """As someone would who holds the install's keys."""
    about = json.loads(files[MANIFEST])
    writer = Writer(path, keys.signer("checkpoint"))
    for name in (file["path"] for file in about.pop("files")):
        if not name.startswith("signature/"):
            writer.add(name, files[name])
    writer.sign(**about)
    return path


def kept_checkpoint(folder):
    body, signed = current_checkpoint()
    (path := folder / f"checkpoint-{body.size}.json").write_text(signed)
    return path


def seal(store, *events):
    store.write(events)
    fold_events()
    seal_pending()


def run_sql(store, sql, *params):
    with store._engine.writing() as db:
        return db.run(sql, params)
