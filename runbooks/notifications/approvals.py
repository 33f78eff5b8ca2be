"""Approvers are told when they are needed, and when they no longer are."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from fleet.deploys.models import Deploy
from fleet.grants.models import REQUEST_LIFETIME, Grant
from fleet.reviews.models import ExceptionRecord
from runbooks.notifications.kinds.text import line
from runbooks.notifications.messages import Message
from runbooks.notifications.models import Channel, Subscription
from runbooks.notifications.outbox import put
from runbooks.notifications.wording import notice


@dataclass(frozen=True)
class _Request:
    thread: str
    title: str
    lines: Sequence[str]
    path: str
    tenant: str = ""
    # Set for what is not urgent, so that a new channel is spared the backlog.
    since: datetime | None = None

    def message(self, type: str) -> Message:
        return notice(
            type,
            thread=self.thread,
            title=self.title,
            text="\n".join(map(line, self.lines)),
            path=self.path,
            data=None,
            tenant=self.tenant,
        )


def tell_approvers(channels: Sequence[Channel]) -> None:
    if not channels:
        return
    # Read first, so that a request that another worker tells of meanwhile is not taken for closed.
    told = list(Subscription.objects.filter(alert=None, channel__in=channels))
    waiting = {request.thread: request for request in _waiting()}
    known = {(each.channel_id, each.thread) for each in told}
    for request in waiting.values():
        for channel in channels:
            is_news = request.since is None or request.since >= channel.created_at
            if (
                is_news
                and channel.covers(request.tenant)
                and (channel.pk, request.thread) not in known
            ):
                _ask(channel, request.message("approvals.requested"))
    for each in told:
        if each.thread not in waiting:
            _close(each)


@transaction.atomic
def _ask(channel: Channel, message: Message) -> None:
    told = {"channel": channel, "thread": message.thread}
    if Subscription.objects.get_or_create({"body": message.encoded()}, **told)[1]:
        put(channel, message)


@transaction.atomic
def _close(told: Subscription) -> None:
    if Subscription.objects.filter(pk=told.pk).delete()[0]:
        asked, (subject, _, number) = told.message, told.thread.partition(":")
        closed = notice(
            "approvals.closed",
            thread=told.thread,
            title=f"{subject.capitalize()} {number} {_outcome(subject, int(number))}",
            text=asked.text.partition("\n")[0],
            path=asked.url.removeprefix(settings.PUBLIC_URL),
            data=None,
            tenant=asked.tenant,
        )
        put(told.channel, closed)


def _waiting() -> Iterator[_Request]:
    now = timezone.now()
    for deploy in Deploy.objects.filter(status=Deploy.Status.WAITING).select_related("version"):
        yield _Request(
            f"deploy:{deploy.pk}",
            f"Deploy {deploy.pk} needs an approver",
            [str(deploy), deploy.summary, f"{deploy.requested_by} asks: {deploy.reason}"],
            f"/policies/deploys/{deploy.pk}",
        )
    fresh = Grant.objects.filter(requested_at__gt=now - REQUEST_LIFETIME)
    for grant in fresh.filter(started_at=None, revoked_at=None):
        yield _Request(
            f"grant:{grant.pk}",
            f"Break-glass grant {grant.pk} needs an approver",
            [f"{grant} for {grant.minutes} min", f"{grant.requested_by} asks: {grant.reason}"],
            f"/break-glass/{grant.pk}",
            grant.tenant,
        )
    for exception in ExceptionRecord.objects.filter(reviewed_at=None, reviewable_at__lte=now):
        yield _Request(
            f"exception:{exception.pk}",
            f"Exception {exception.pk} needs a review",
            [exception.summary, f"{exception.get_kind_display()}, by {exception.actor}"],
            "/approvals",
            exception.tenant,
            since=exception.reviewable_at,
        )


def _outcome(subject: str, number: int) -> str:
    if subject == "deploy" and (deploy := Deploy.objects.filter(pk=number).first()):
        return (
            "was approved" if deploy.status == Deploy.Status.APPLIED else f"is now {deploy.status}"
        )
    if subject == "grant" and (grant := Grant.objects.filter(pk=number).first()):
        return (
            "has started"
            if grant.started_at
            else "was declined"
            if grant.revoked_at
            else "has lapsed"
        )
    return "was reviewed" if subject == "exception" else "is gone"
