from wordgrain.cli import options


def run(format: options.RowFormat = None) -> None:
    """Show the lemmatizers that are bundled, installed, and available to install."""
    from wordgrain.display.terminal import row_format, write_rows
    from wordgrain.lemma.catalogue import bundled, catalogue, find_treebank, installed

    def title(name: str) -> str:
        if name not in catalogue():
            return ""
        entry = catalogue()[name]
        return entry.title + f" (the choice for {entry.language})" * entry.is_default

    own = installed()
    rows = [(name, "bundled", find_treebank(name).language_name) for name in bundled()]
    rows += [(name, "installed", title(name)) for name in own]
    rows += [(name, "available", title(name)) for name in catalogue() if name not in own]
    write_rows(None, row_format(None, format), ["name", "state", "source"], rows)
