from pathlib import Path
from typing import Annotated

from wordgrain.cli.declaring import Argument, Option


def run(
    name: Annotated[str, Argument(help="A language's code, such as fi, or a treebank, such as fi_tdt.")],
    output: Annotated[Path | None, Option("-o", "--output", help="Save the model here, and do not install it.")] = None,
) -> None:
    """Download a treebank, train a lemmatizer on it, and install that."""
    from wordgrain.io.writing import print_text
    from wordgrain.lemma.catalogue import find_treebank, installed_name
    from wordgrain.lemma.tools.installing import install

    entry = find_treebank(name)
    report = install(entry, output)
    usage = output or (entry.language if installed_name(entry.language) == entry.name else entry.name)
    print_text(f"{report}\nUse it with: -m {usage}\n")
