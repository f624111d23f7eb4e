"""The compiled half of the fast engine.

`counts` holds what the training data says about forms, endings and lemmas. `proposing` and `features` analyse one
form, `context` describes its neighbours, and `network` scores its candidates. `running` drives those for
`fast.engine`, and `fitting` drives them for `fast.training`.
"""
