"""TLS and a password in front of a node, since conda-forge's has no security plugin."""

import base64
import http.client
import ssl
import subprocess
import threading
from contextlib import closing, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

from tests.support.programs import find_program


@contextmanager
def tls_front(url, folder, credentials):
    """Yield its host and port, and the file of its self-signed certificate."""
    certificate, key = folder / "front.pem", folder / "front.key"
    request = "req -x509 -newkey ed25519 -nodes -subj /CN=front -addext subjectAltName=IP:127.0.0.1"
    command = [find_program("openssl"), *request.split(), "-keyout", key, "-out", certificate]
    subprocess.run(command, check=True, capture_output=True)

    class Front(BaseHTTPRequestHandler):
        def forward(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            status, answer = 401, b'{"error": "Unauthorized"}'
            if self.headers["Authorization"] == f"Basic {base64.b64encode(account).decode()}":
                with closing(http.client.HTTPConnection(urlsplit(url).netloc)) as node:
                    node.request(self.command, self.path, body, dict(self.headers))
                    reply = node.getresponse()
                    status, answer = reply.status, reply.read()
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(answer)))
            self.end_headers()
            self.wfile.write(answer)

        do_GET = do_POST = do_PUT = forward

        def log_message(self, *arguments):
            pass

    account, context = credentials.encode(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    with ThreadingHTTPServer(("127.0.0.1", 0), Front) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield f"127.0.0.1:{server.server_port}", certificate
        finally:
            server.shutdown()
