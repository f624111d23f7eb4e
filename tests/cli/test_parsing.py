"""The quick reader of command lines gives what Typer does, or leaves the line to it."""

import functools
import random

import pytest
import typer

from wordgrain.cli import typer_app
from wordgrain.cli.commands import COMMANDS, function_of
from wordgrain.cli.declaring import Argument, parameters_of
from wordgrain.cli.quick_parsing import parse_quickly

VALUES = [
    "a",
    "b c",
    "",
    "-",
    "--",
    "-x",
    "0",
    "1",
    "2",
    "-1",
    "0.5",
    "1.5",
    "1e-4",
    "٣",
    "csv",
    "jsonl",
    "skip",
    "~/a",
]


@functools.cache
def typer_command():
    return typer.main.get_command(typer_app.make_app())


def random_line(parameters, generator):
    words = []
    required = [one for one in parameters if one.default is not None and repr(one.default).startswith("<class")]
    for one in required + generator.sample(parameters, min(len(parameters), generator.randrange(4))):
        name = one.name.replace("_", "-")
        if not isinstance(one.declared, Argument):
            words.append(generator.choice(one.declared.names or [f"--{name}"] * 4 + [f"--no-{name}"]))
        words += [generator.choice(VALUES)] * ("bool" not in repr(one.kind))
    return words


@pytest.mark.parametrize("words", COMMANDS, ids=" ".join)
def test_it_agrees_with_typer(words, monkeypatch):
    parameters, generator, by_typer, agreed = parameters_of(function_of(words)), random.Random(0), [], 0
    monkeypatch.setattr(typer_app, "run_command", lambda _, values: by_typer.append(values))
    for _ in range(300):
        line = random_line(parameters, generator)
        if (values := parse_quickly(parameters, line)) is not None:
            typer_command().main([*words, *line], standalone_mode=False)
            assert values == by_typer.pop(), line
            agreed += 1
    assert agreed > 20


@pytest.mark.parametrize("line", ["lemmatize -m en -m es", "lemmatize -m en --model=es", "tokenize --seed 1 --seed 1"])
def test_a_repeated_option_is_wrong_usage(command, line):
    assert "more than once" in command(line, status=2)
