"""The fast engine: edit scripts propose lemmas, and a small network ranks them in context.

`lexicon` holds what training data says about forms, endings and lemmas; `proposing` and `features` analyse
one form, and `context` its neighbours; `network` scores its candidates.
`fitting` and `running` drive those, for `training` and `engine`.
"""
