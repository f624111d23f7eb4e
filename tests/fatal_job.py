"""A job that ends its process at shard 1. Workers import it by this module's name."""

import os

from wordgrain.lemma.tools.output import Lemmatizing


class Fatal(Lemmatizing):
    def write(self, paths, output, options):
        if paths[0].name.startswith("1"):
            os._exit(1)
        output.parent.mkdir(parents=True, exist_ok=True)
        output.write_text("done")
