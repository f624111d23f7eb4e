"""The examples in the README and the manual run, and print what they show."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from resources import hub_model, real_vocabulary

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")], ids=lambda page: page.name)
def test_python_examples(page, tmp_path, monkeypatch):
    code = "\n".join(blocks(page, "python"))
    assert "assert " in code
    if "openai-community/gpt2" in code:
        real_vocabulary("gpt2")
    for name in re.findall(r'"(distilbert/[\w-]+)"', code):
        hub_model(name)
    monkeypatch.chdir(tmp_path)
    exec(compile(code, page.name, "exec"), {})


@pytest.mark.parametrize("example", [block for page in PAGES for block in blocks(page, "console")])
def test_console_examples(example, tmp_path):
    line, _, shown = example.removeprefix("$ ").partition("\n")
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run(line, shell=True, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert [row.rstrip() for row in done.stdout.splitlines()] == shown.splitlines()
