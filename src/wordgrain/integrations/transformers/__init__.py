"""Any tokenizer, under any method, as one of Transformers.

`conventions` finds what that library would set for a vocabulary. `tokenizer` is the class that it calls,
`rows` truncates and pads, and `encodings` maps tokens to words and characters.
"""

from wordgrain.errors import import_extra

import_extra("transformers", "neural")

from wordgrain.integrations.transformers.tokenizer import WordgrainTokenizer, to_transformers  # noqa: E402

__all__ = ["WordgrainTokenizer", "to_transformers"]
