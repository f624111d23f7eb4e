from typing import Annotated

from wordgrain.cli.declaring import Option
from wordgrain.progress import note


def run(
    portable: Annotated[bool, Option("--portable", help="Make code for any processor of this architecture.")] = False,
    model: Annotated[list[str] | None, Option("-m", "--model", help="Also this model. May be repeated.")] = None,
    vocab: Annotated[list[str] | None, Option("-v", "--vocab", help="Also this vocabulary. May be repeated.")] = None,
    pattern: Annotated[list[str] | None, Option(help="One for each tiktoken file, in their order.")] = None,
) -> None:
    """Fill the cache, as for a container image: all machine code, and the tables of models and vocabularies."""
    from wordgrain import cache
    from wordgrain.cli.preparing import prepare_all

    prepare_all(model or [], vocab or [], pattern or [], is_portable=portable)
    note(f"filled the cache in {cache.folder()}")
