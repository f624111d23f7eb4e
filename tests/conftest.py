import io
import shlex
import sys

import pytest
from hypothesis import HealthCheck, settings

from wordgrain.cli import main

settings.register_profile(
    "quick", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.register_profile("long", parent=settings.get_profile("quick"), derandomize=False, max_examples=5000)
settings.load_profile("quick")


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
