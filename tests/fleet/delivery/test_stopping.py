import signal

from fleet.delivery.stopping import on_stop_signal


def test_the_servers_own_handler_still_runs_and_is_put_back():
    calls = []

    def servers(number, frame):
        calls.append("server")

    original = signal.signal(signal.SIGTERM, servers)
    try:
        with on_stop_signal(lambda: calls.append("polls")):
            signal.raise_signal(signal.SIGTERM)
        assert calls == ["polls", "server"]
        assert signal.getsignal(signal.SIGTERM) is servers
    finally:
        signal.signal(signal.SIGTERM, original)
