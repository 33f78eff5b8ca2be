"""E-mail, through the operator's SMTP server."""

import asyncio
import hashlib
import smtplib
import ssl
from contextlib import closing, suppress
from email.message import EmailMessage
from email.policy import SMTP
from email.utils import format_datetime
from urllib.parse import unquote, urlsplit

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.validators import validate_email

from runbooks.notifications.kinds.interface import Config, Kind, Option, Undelivered
from runbooks.notifications.kinds.text import body_of, clipped, install_id, line
from runbooks.notifications.kinds.webhook import payload_of
from runbooks.notifications.messages import Message
from trust.errors import Invalid
from trust.http.outbound import Door
from trust.http.webhooks import TIMEOUT_SECONDS

_PORTS = {"smtp": 25, "smtp+tls": 587, "smtp+ssl": 465}
_MOST_RECIPIENTS = 50


def _why_unavailable() -> str:
    if settings.SMTP_URL and settings.MAIL_FROM:
        return ""
    return "E-mail needs SANDWATCH_SMTP_URL and SANDWATCH_MAIL_FROM in the server's settings."


def _recipients(config: Config) -> list[str]:
    return config["to"].replace(",", " ").replace(";", " ").split()


def _check(config: Config) -> str:
    recipients = _recipients(config)
    if not 0 < len(recipients) <= _MOST_RECIPIENTS:
        raise Invalid(f"Give 1 to {_MOST_RECIPIENTS} addresses, with commas between.")
    for number, address in enumerate(recipients, 1):
        try:
            validate_email(address.encode("ascii").decode())
        except (ValidationError, UnicodeError):
            raise Invalid(f"Recipient {number} is not like on-call@example.com.") from None
    return urlsplit(settings.SMTP_URL).hostname or ""


def _mail(config: Config, message: Message) -> EmailMessage:
    mail, domain = EmailMessage(SMTP.clone(cte_type="7bit")), f"{install_id()}.sandwatch"
    subject = line(f"{message.heading}: {message.text}" if message.incident else message.heading)
    # A mail program would decode what looks like an encoded word.
    mail["Subject"] = clipped(f"[Sandwatch] {subject}", 200).replace("=?", "= ?")
    mail["From"], mail["To"] = settings.MAIL_FROM, ", ".join(_recipients(config))
    mail["Date"] = format_datetime(message.timestamp)
    mail["Message-ID"] = f"<{message.id.hex}@{domain}>"
    thread = hashlib.sha256(message.thread.encode()).hexdigest()[:32]
    mail["References"] = mail["In-Reply-To"] = f"<{thread}@{domain}>"
    mail["Auto-Submitted"] = "auto-generated"
    mail.set_content(f"{line(message.heading)}\n{message.url}\n\n{body_of(message)}\n")
    if message.incident is None and message.data["data"] is not None:
        mail.add_attachment(payload_of(message), "application", "json", filename="message.json")
    return mail


def _submit(mail: EmailMessage) -> dict[str, tuple[int, bytes]]:
    """Return the recipients that the server refused."""
    url = urlsplit(settings.SMTP_URL)
    address, tls = (
        (url.hostname or "", url.port or _PORTS[url.scheme]),
        ssl.create_default_context(),
    )
    with closing(
        smtplib.SMTP_SSL(*address, timeout=TIMEOUT_SECONDS, context=tls)
        if url.scheme == "smtp+ssl"
        else smtplib.SMTP(*address, timeout=TIMEOUT_SECONDS)
    ) as server:
        if url.scheme == "smtp+tls":
            server.starttls(context=tls)
        if url.username:
            server.login(unquote(url.username), unquote(url.password or ""))
        try:
            refused = server.send_message(mail)
        except smtplib.SMTPRecipientsRefused as error:
            refused = error.recipients
        with suppress(OSError):
            server.quit()
        return refused


async def _send(door: Door, config: Config, message: Message) -> None:
    host = urlsplit(settings.SMTP_URL).hostname
    try:
        refused = await asyncio.to_thread(_submit, _mail(config, message))
    except smtplib.SMTPResponseException as error:
        said = error.smtp_error
        text = said.decode(errors="replace") if isinstance(said, bytes) else said
        # A wrong password or sender can be mended; a refused text stays refused.
        is_final = isinstance(error, smtplib.SMTPDataError) and error.smtp_code >= 500
        raise Undelivered(f"{host} answered {error.smtp_code} {text}", retry=not is_final) from None
    except OSError as error:
        raise Undelivered(f"cannot send through {host}: {error.strerror or error}") from None
    if refused:
        listed = ", ".join(f"{address} ({code})" for address, (code, _) in refused.items())
        may_pass = any(code < 500 for code, _ in refused.values())
        raise Undelivered(f"{host} refused {listed}", retry=may_pass)


KIND = Kind(
    name="email",
    label="E-mail",
    icon="send",
    summary="Plain text, in one thread for each alert",
    options=(Option("to", "Recipients", "Addresses, with commas between.", secret=False),),
    check=_check,
    send=_send,
    why_unavailable=_why_unavailable,
)
