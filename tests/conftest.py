import io
import os
import shlex
import sys
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from hypothesis import HealthCheck, settings

from wordgrain.cache import home
from wordgrain.cli import main

settings.register_profile(
    "quick", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.register_profile("long", parent=settings.get_profile("quick"), derandomize=False, max_examples=10**9)
settings.load_profile("quick")
os.environ["HF_HUB_DISABLE_TELEMETRY"] = os.environ["HF_DATASETS_OFFLINE"] = "1"
if timeout := os.environ.get("HF_HUB_ETAG_TIMEOUT"):  # Some releases of the hub's HTTP client overflow on a huge one.
    os.environ["HF_HUB_ETAG_TIMEOUT"] = str(min(int(timeout), 24 * 60 * 60))
os.environ.setdefault("OMP_NUM_THREADS", "1")  # Tiny models only lose by torch's threads.


@pytest.fixture
def command(monkeypatch, capfdbinary, tmp_path):
    """Run `wordgrain` in this process, in an empty folder. Return its output, or its errors if `status` is given."""

    def run(line, stdin=b"", status=0):
        monkeypatch.setattr(sys, "argv", ["wordgrain", *shlex.split(line)])
        monkeypatch.setattr(
            sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin.encode() if isinstance(stdin, str) else stdin))
        )
        with pytest.raises(SystemExit) as stop:
            main()
        out, run.messages = (stream.decode() for stream in capfdbinary.readouterr())
        assert stop.value.code == status, run.messages
        return run.messages if status else out

    monkeypatch.chdir(tmp_path)
    return run


@pytest.fixture
def pipe():
    """Give a function that makes a path from which some content can be read only once, as `<(cat file)` does."""
    descriptors = []

    def make(content):
        reader, writer = os.pipe()
        descriptors.append(reader)

        def fill():
            with suppress(BrokenPipeError), os.fdopen(writer, "wb") as stream:
                stream.write(content.encode() if isinstance(content, str) else content)

        threading.Thread(target=fill, daemon=True).start()
        return f"/dev/fd/{reader}"

    yield make
    for descriptor in descriptors:
        os.close(descriptor)


@pytest.fixture
def mirror(monkeypatch, tmp_path):
    """A server on loopback in place of the public one. Put bytes in the dict that it gives, by path.

    A list has the answers to one request after another, where a number is a status.
    """
    files = {}

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            content = next((content for path, content in files.items() if self.path.endswith(path)), None)
            content = content.pop(0) if isinstance(content, list) else content
            if isinstance(content, int):
                self.send_response(content)
                self.send_header("Retry-After", "0")
                return self.end_headers()
            self.send_response(404 if content is None else 200)
            self.end_headers()
            return self.wfile.write(content or b"")

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        monkeypatch.setenv("WORDGRAIN_MIRROR", f"http://127.0.0.1:{server.server_port}")
        # Compiled kernels are shared with the usual home; downloads and models are not.
        (home() / "cache").mkdir(parents=True, exist_ok=True)
        (tmp_path / "home").mkdir()
        (tmp_path / "home" / "cache").symlink_to(home() / "cache")
        monkeypatch.setenv("WORDGRAIN_HOME", str(tmp_path / "home"))
        yield files
        server.shutdown()
