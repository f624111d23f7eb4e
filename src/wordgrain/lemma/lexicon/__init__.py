"""Outside knowledge of a language's words: lexicons and frequency lists, compiled into a few arrays.

`reading` takes the users' files, `building` compiles them, and `lexicon` is the result. `kernels` has the automaton
that holds the forms, and the table that holds facts about words.
"""
