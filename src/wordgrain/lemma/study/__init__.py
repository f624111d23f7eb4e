"""The lemma paper's experiment. `runs` trains the grid, `measuring` scores its winners, and `tables` shows them."""
