"""The `wordgrain` command. `commands` lists its parts, and `declaring` says how they are written."""

import gc
import os
import signal
import sys

from wordgrain.cli.commands import COMMANDS, function_of
from wordgrain.cli.declaring import UsageError, parameters_of, run_command
from wordgrain.cli.quick_parsing import parse_quickly
from wordgrain.cli.stopping import stop_promptly
from wordgrain.errors import WordgrainError
from wordgrain.progress import note

_FAILED, _WRONG_USAGE, _INTERRUPTED = 1, 2, 128 + signal.SIGINT
# Starting makes many objects and no garbage, so Python's usual 700 would collect dozens of times for nothing.
_OBJECTS_BETWEEN_COLLECTIONS = 200_000


def _run(arguments: list[str]) -> None:
    for words in COMMANDS:
        if words == arguments[: len(words)]:
            command = function_of(words)
            if (values := parse_quickly(parameters_of(command), arguments[len(words) :])) is not None:
                return run_command(command, values)
    from wordgrain.cli.typer_app import make_app

    return make_app()(arguments, prog_name="wordgrain")


def main() -> None:
    try:
        _run(sys.argv[1:])
    except KeyboardInterrupt:
        sys.exit(_INTERRUPTED)
    except (WordgrainError, UsageError, OSError) as error:
        if not isinstance(error, BrokenPipeError):  # A reader such as `head` has had enough.
            note(f"error: {' '.join(str(error).splitlines())}")
        if (
            isinstance(error, OSError) and sys.stdout is not None
        ):  # Standard output has failed, and would again as Python exits.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(_WRONG_USAGE if isinstance(error, UsageError) else _FAILED)
    sys.exit(0)


def program() -> None:
    """Run `main` as a process of its own."""
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    stop_promptly()
    try:
        main()
    finally:
        # Python would otherwise search all objects for garbage as it exits. Torch needs that search:
        # without it, the Triton library that torch loads prints a long report of leaked objects.
        if "torch" not in sys.modules:
            gc.freeze()
