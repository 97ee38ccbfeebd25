"""deploy/nginx.conf in a real nginx, with a stand-in for Docker's name server."""

import shutil
import socket
import socketserver
import struct
import subprocess
import tempfile
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import httpx

from tests.harness import PATIENCE, REFCLASS, ROOT, Server, program, until
from tests.servers import free_port, listens

HOSTS = ("127.0.0.1", "127.0.0.2")  # replicas share a port, as their containers do
KEY = "s3cret"


def replica(folder, host, port, **settings):
    command = (REFCLASS, "serve", "--host", host, "--port", str(port))
    return Server(folder, KEY, command, api_keys=f"ops:admin:{KEY}", **settings)


class _Names(socketserver.BaseRequestHandler):
    """Answers any question with the replicas' addresses."""

    def handle(self):
        (question, channel), hosts = self.request, self.server.hosts
        header = question[:2] + struct.pack("!5H", 0x8180, 1, len(hosts), 0, 0)
        record = struct.pack("!3HIH", 0xC00C, 1, 1, 1, 4)
        answers = b"".join(record + socket.inet_aton(host) for host in hosts)
        channel.sendto(header + question[12:] + answers, self.client_address)


@contextmanager
def lost_replies(address, url):
    """Listen as a replica that has the service at `url` do the work, and then hangs up.

    Gives the list of the replies that were lost.
    """
    lost = []

    class Dying(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            headers = dict(self.headers)
            lost.append(httpx.post(url + self.path, content=body, headers=headers, trust_env=False))

    with HTTPServer(address, Dying) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield lost
        finally:
            server.shutdown()


class Proxy:
    """Only addresses and paths differ from the files that Compose mounts."""

    def __init__(self, replica_port, hosts=HOSTS, certificates=None):
        self._nginx = program("nginx", package="nginx-light")
        self._replica_port, self._certificates = replica_port, certificates
        self.hosts, self.port = list(hosts), free_port()
        self._scheme = "https" if certificates else "http"
        self.url = f"{self._scheme}://127.0.0.1:{self.port}"

    def __enter__(self):
        self._names = socketserver.UDPServer(("127.0.0.1", 0), _Names)
        self._names.hosts = self.hosts
        threading.Thread(target=self._names.serve_forever, args=(0.05,), daemon=True).start()
        # Started by root, nginx works as nobody, who may not enter pytest's folders.
        self._folder = Path(tempfile.mkdtemp(prefix="refclass-proxy-"))
        self._folder.chmod(0o755)
        resolver = f"resolver 127.0.0.1:{self._names.server_address[1]} "
        main = {"resolver 127.0.0.11 ": resolver, ":8000;": f":{self._replica_port};"}
        self._copy("nginx.conf", "nginx.conf", main | {" /tmp/": f" {self._folder}/"})
        self._copy(f"{self._scheme}.conf", "listen.conf", {"8080": f"127.0.0.1:{self.port}"})
        if self._certificates:
            shutil.copytree(self._certificates, self._folder / "certificates")
        with (self._folder / "log").open("a") as log:
            command = [self._nginx, "-c", self._folder / "nginx.conf", "-g", "daemon off;"]
            self.process = subprocess.Popen(command, stdout=log, stderr=log)
        until(lambda: self.process.poll() is not None or listens(self.port))
        assert self.process.poll() is None, self.log()
        return self

    def __exit__(self, *_):
        self.process.terminate()
        self.process.wait(PATIENCE)
        self._names.shutdown()
        self._names.server_close()
        shutil.rmtree(self._folder)

    def client(self, key=None, **options):
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        return httpx.Client(
            base_url=self.url, headers=headers, timeout=PATIENCE, trust_env=False, **options
        )

    def log(self):
        return (self._folder / "log").read_text()

    def _copy(self, source, name, changes):
        text = (ROOT / "deploy" / source).read_text()
        for old, new in changes.items():
            assert old in text, f"deploy/{source} no longer has {old!r}"
            text = text.replace(old, new)
        (self._folder / name).write_text(text)
