"""Against a real SMTP server."""

import email
import email.policy
import json
import socket
import ssl
from contextlib import ExitStack
from datetime import timedelta
from ipaddress import ip_address

import pytest
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from django.utils import timezone

from runbooks.alerts.actions import resolve
from runbooks.notifications.actions import add_channel, try_channel
from runbooks.notifications.models import Channel
from runbooks.notifications.outbox import announce
from trust.actors import SYSTEM
from trust.errors import Invalid

RECIPIENTS = ["on-call@example.com", "security@example.com"]


class Mailbox:
    def __init__(self):
        self.mails, self.recipients, self.replies, self.unknown = [], [], [], []

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address in self.unknown:
            return "550 No such user"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        if self.replies:
            return self.replies.pop(0)
        self.recipients.append(envelope.rcpt_tos)
        self.mails.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
        return "250 OK"


@pytest.fixture
def smtp(later, settings):
    """Starts a server, adds a channel that sends through it, and returns its mailbox."""
    with ExitStack() as stack:

        def start(prefix="smtp://", **options):
            with socket.create_server(("127.0.0.1", 0)) as free:
                port = free.getsockname()[1]
            server = Controller(
                Mailbox(), "127.0.0.1", port, server_hostname="localhost", **options
            )
            server.start()
            stack.callback(server.stop)
            settings.SMTP_URL = f"{prefix}127.0.0.1:{port}"
            settings.MAIL_FROM = "Sandwatch <sandwatch@example.com>"
            add_channel(SYSTEM, "inbox", "email", {"to": ", ".join(RECIPIENTS)})
            return server.handler

        yield start


@pytest.fixture
def certificate(tmp_path):
    """A file with a self-signed certificate for loopback, and its key."""
    key, name = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string("CN=mail")
    now, day, pem = timezone.now(), timedelta(days=1), serialization.Encoding.PEM
    addresses = x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))])
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    signed = builder.add_extension(addresses, critical=False).sign(key, hashes.SHA256())
    private = key.private_bytes(
        pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    (path := tmp_path / "mail.pem").write_bytes(signed.public_bytes(pem) + private)
    return path


def test_an_alert_and_its_end_arrive_in_one_thread(smtp, found, later):
    mailbox, alert = smtp(), found()
    resolve(SYSTEM, alert.pk, resolution="expected")
    later()
    opened, resolved = mailbox.mails
    assert opened["Subject"] == f"[Sandwatch] Page · Alert {alert.pk} opened: 412 calls denied"
    assert resolved["Subject"] == f"[Sandwatch] Alert {alert.pk} resolved: 412 calls denied"
    assert f"http://127.0.0.1:8000/alerts/{alert.pk}" in opened.get_content()
    assert opened["References"] == resolved["References"]
    assert opened["Message-ID"] != resolved["Message-ID"]
    assert mailbox.recipients == [RECIPIENTS, RECIPIENTS]


@pytest.mark.parametrize(
    "title",
    [
        "x\r\nBcc: a@example.com\r\n.\r\n",
        "x =?utf-8?q?=0ABcc:_a@example.com?=",
        "é\u2028Bcc:" * 900,
    ],
    ids=["lines", "encoded", "long"],
)
def test_a_sandboxes_text_adds_no_header(smtp, found, later, title):
    mailbox, _ = smtp(), found(title=title)
    later()
    [mail] = mailbox.mails
    assert "Bcc:" in mail["Subject"]
    assert (mail["Bcc"], mail.get_content_type()) == (None, "text/plain")
    assert mailbox.recipients == [RECIPIENTS]


def test_an_announcements_data_is_attached_whole(smtp, later):
    mailbox, data = smtp(), {"signature": "é\r\n." * 20_000}
    announce("checkpoints", thread="log", title="Checkpoint", text="Keep it", path="/", data=data)
    later()
    [attachment] = mailbox.mails[0].iter_attachments()
    assert json.loads(attachment.get_content())["data"]["data"] == data


@pytest.mark.parametrize(("reply", "mails"), [("451 Try later", 1), ("554 Refused", 0)])
def test_only_a_passing_fault_is_retried(smtp, found, later, reply, mails):
    mailbox, _ = smtp(), found()
    mailbox.replies.append(reply)
    later()
    assert Channel.objects.get().last_error == f"127.0.0.1 answered {reply}"
    later(60)
    assert len(mailbox.mails) == mails


def test_an_unknown_recipient_is_named_and_the_others_get_it_once(smtp, found, later):
    mailbox, _ = smtp(), found()
    mailbox.unknown.append(RECIPIENTS[0])
    later()
    later(60)
    assert mailbox.recipients == [RECIPIENTS[1:]]
    assert Channel.objects.get().last_error == "127.0.0.1 refused on-call@example.com (550)"


@pytest.mark.parametrize("scheme", ["smtp+tls", "smtp+ssl"])
@pytest.mark.filterwarnings("ignore:Session.login_data")
def test_the_password_goes_only_to_a_trusted_server(smtp, certificate, monkeypatch, scheme):
    logins, tls = [], ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    tls.load_cert_chain(certificate)
    smtp(
        f"{scheme}://relay:p%40ss@",
        authenticator=lambda *given: logins.append(tuple(given[-1])) or AuthResult(success=True),
        auth_require_tls=False,
        **{"tls_context" if scheme == "smtp+tls" else "ssl_context": tls},
    )
    assert ("certificate verify failed" in try_channel(SYSTEM, "inbox"), logins) == (True, [])
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    assert (try_channel(SYSTEM, "inbox"), logins) == ("", [(b"relay", b"p@ss")])


@pytest.mark.parametrize("to", [",", "nobody", "a@example.com\nBcc: b", "é@example.com"])
def test_a_bad_address_is_refused(smtp, to):
    smtp()
    with pytest.raises(Invalid, match=r"addresses|Recipient"):
        add_channel(SYSTEM, "other", "email", {"to": to})
