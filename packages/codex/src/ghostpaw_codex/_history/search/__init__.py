"""Finding turns.

    results         the search and one turn with its neighbours, for the library
    agent_access    the same for the tools, which see only projects that are on
    ranking         the order, from `word_matches`, the vectors and `turn_arrays`
    snippets        the stretches of a turn that have the query's words

Only `ranking` and what it uses need numpy.
"""
