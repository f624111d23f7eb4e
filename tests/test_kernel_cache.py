"""The disk cache of compiled kernels, on a copy of the package that the tests can edit."""

import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import wordgrain

CALLER = """\
from wordgrain.callee import pick
from wordgrain.jit.dialect import entry
from wordgrain.jit.memory import I64

@entry
def call(values: I64) -> int:
    return pick(values[:2])
"""
CALLEE = """\
from wordgrain.jit.dialect import kernel
from wordgrain.jit.memory import I64

@kernel
def pick(values: I64) -> int:
    return values[{}]
"""


@pytest.fixture
def package(tmp_path):
    ignored = shutil.ignore_patterns("__pycache__", "bundled")
    copy = shutil.copytree(Path(wordgrain.__file__).parent, tmp_path / "site" / "wordgrain", ignore=ignored)
    (copy / "caller.py").write_text(CALLER)
    (copy / "callee.py").write_text(CALLEE.format(1))
    return copy


def run(package, **variables):
    home = package.parents[1] / "home"
    settings = {
        "PYTHONPATH": str(package.parent),
        "PYTHONDONTWRITEBYTECODE": "1",
        "NUMBA_BOUNDSCHECK": "0",
        "NUMBA_CPU_NAME": "",
    }
    code = "import numpy, wordgrain.caller as c; print(c.call(numpy.array([5, 6, 7])))"
    environment = os.environ | settings | {"WORDGRAIN_HOME": str(home)} | variables
    done = subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True, text=True)
    return done.stdout.strip() or done.stderr.splitlines()[-1], "compiling" in done.stderr


def test_it_compiles_once_never_goes_stale_and_leaves_the_install_alone(package):
    files = set(package.rglob("*"))
    assert run(package) == ("6", True)
    assert run(package) == ("6", False)
    (package / "callee.py").write_text(CALLEE.format(2))
    assert run(package) == ("7", True)
    assert run(package, NUMBA_BOUNDSCHECK="1") == ("IndexError: a kernel went out of bounds", True)
    assert set(package.rglob("*")) == files


def test_it_runs_with_nowhere_to_write(package):
    assert run(package, WORDGRAIN_HOME=str(package / "caller.py")) == ("6", True)


def test_first_runs_at_once_leave_a_sound_cache(package):
    with ThreadPoolExecutor(3) as pool:
        assert {output for output, _ in pool.map(run, [package] * 3)} == {"6"}
    assert run(package) == ("6", False)


def test_a_damaged_cache_is_compiled_again(package):
    run(package)
    for damage in (lambda data: data[:50], lambda data: b"", lambda data: data[:300] + bytes(200) + data[500:]):
        (file,) = package.parents[1].rglob("*.kept")
        file.write_bytes(damage(file.read_bytes()))
        assert [run(package), run(package)] == [("6", True), ("6", False)]


def test_portable_code_serves_any_processor_but_not_the_other_way_round(package):
    assert [run(package), run(package, NUMBA_CPU_NAME="generic")] == [("6", True), ("6", True)]
    shutil.rmtree(package.parents[1] / "home")
    assert [run(package, NUMBA_CPU_NAME="generic"), run(package)] == [("6", True), ("6", False)]
