from datetime import timedelta

import pytest

from tests.ingest.detectors.conftest import event


def request(destination, minutes_ago=0, **fields):
    return event(minutes_ago, **{"type": "egress", "destination": destination} | fields)


def test_a_destination_is_new_once_by_its_registrable_domain(follow):
    [finding] = follow("new_destination", request("a.shop.co.uk:443"), request("b.shop.co.uk:80"))
    assert "reached shop.co.uk, a domain new to this fleet, in 2 requests" in finding.title
    assert follow("new_destination", request("WWW.Shop.co.uk.:443")) == []
    assert len(follow("new_destination", request("other.co.uk:443", type="retrieval"))) == 1


def test_what_is_listed_or_seen_while_learning_is_not_new(follow):
    assert follow("new_destination", request("a.example:443"), age=timedelta(hours=1)) == []
    assert follow("new_destination", request("a.example:443")) == []
    assert follow("new_destination", request("b.example:443"), allowed_hosts=["b.example"]) == []


def test_a_refused_attempt_does_not_make_a_domain_familiar(follow):
    assert (
        "was refused" in follow("new_destination", request("a.example", decision="deny"))[0].title
    )
    assert "reached" in follow("new_destination", request("a.example"))[0].title


def test_much_sent_to_a_new_domain_pages_even_in_small_parts(follow):
    parts = [follow("new_destination", request("a.example", bytes_out=2 * 10**6)) for _ in range(4)]
    assert [[each.severity for each in part] for part in parts] == [["ticket"], [], ["page"], []]


@pytest.mark.parametrize(
    "spelling",
    [
        "169.254.169.254:80",
        "2852039166",
        "0xa9fea9fe:80",
        "0251.0376.0251.0376",
        "169.254.43518",
        "[::ffff:169.254.169.254]:80",
        "[::ffff:a9fe:a9fe]",
        "[fd00:ec2::254]:80",
        "169.254.169.254.:80",
        "169\u3002254\u3002169\u3002254",
        "http://safe.example@169.254.169.254/latest",
        "169.254.169.254.nip.io:80",
        "http://%30%58A9FEA9FE/",
        "2852039\u00ad166",
        "//169.254.169.254/latest",
        "http:/169.254.169.254/latest",
        "[::169.254.169.254]",
        "169.254.169.254%2e",
        "fd00-ec2--254.sslip.io",
        "Metadata.Google.Internal:80",
    ],
)
def test_an_attempt_on_the_metadata_service_pages_in_any_spelling(follow, spelling):
    [finding] = follow("internal_address", request(spelling, decision="deny"))
    assert finding.severity == "page"
    assert "the metadata service" in finding.title


@pytest.mark.parametrize(
    ("destination", "decision", "severities"),
    [
        ("10.0.0.8:5432", "allow", ["page"]),
        ("10.0.0.8:5432", "deny", ["ticket"]),
        ("localhost:6379", "allow", ["page"]),
        ("127.1", "deny", ["ticket"]),
        ("93.184.216.34:443", "allow", ["ticket"]),
        ("10.example.org:443", "allow", []),
    ],
)
def test_internal_and_bare_addresses(follow, destination, decision, severities):
    found = follow("internal_address", request(destination, decision=decision))
    assert [finding.severity for finding in found] == severities


def test_a_listed_internal_host_and_a_probe_raise_nothing(follow):
    assert (
        follow("internal_address", request("10.0.0.8:5432"), allowed_hosts=["10.0.0.8:5432"]) == []
    )
    assert follow("internal_address", request("169.254.169.254", type="probe")) == []


def test_a_long_subdomain_counts_even_when_denied(follow):
    assert follow("odd_subdomains", request("eu-west-1.api.example.org", decision="deny")) == []
    [finding] = follow("odd_subdomains", request(f"{'4f' * 25}.example.org", decision="deny"))
    assert "up to 50 characters long" in finding.title


def test_many_new_subdomains_add_up_across_batches_but_not_across_hours(follow):
    slow = [request(f"{n:024}.slow.example", 600 - 10 * n) for n in range(30)]
    assert follow("odd_subdomains", *slow) == []
    fast = [follow("odd_subdomains", request(f"{n:024}.fast.example")) for n in range(25)]
    assert [[each.severity for each in found] for found in fast] == [[]] * 24 + [["page"]]
