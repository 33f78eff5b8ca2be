from random import Random

from django.utils import timezone

from console.demo.leaks import leaky_call
from sandwatch.redaction import Redactor


def test_leaks_are_rare_and_few_and_only_one_leaves():
    random, now, redactor = Random(1), timezone.now(), Redactor(b"k" * 32)
    calls = [call for _ in range(30_000) if (call := leaky_call(random, now))]
    seen, left = set(), set()
    for call in calls:
        [found] = redactor.redact_text(call.excerpt)[1]
        seen.add(found.fingerprint)
        if egress := call.effects.get("egress"):
            left.add(redactor.redact_text(egress["excerpt"])[1][0].fingerprint)
    assert (len(calls) < 150, len(seen), len(left)) == (True, 4, 1)
