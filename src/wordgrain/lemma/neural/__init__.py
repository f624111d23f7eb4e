"""The transformer engine: a pretrained encoder and one linear layer label each word with its edit script.

`windows` turns sentences into the encoder's input, and `encoder` loads and runs it.
`tagger` is the engine. `training` fine-tunes one, and `checkpoints` lets it resume.
Importing any of them needs the neural extra, and says so.
"""

from wordgrain.errors import import_extra

import_extra("torch", "neural")
import_extra("transformers", "neural")
