"""Learning with the user's own model: it reads digests of history, and proposes lessons.

digests, repeats        what the model is shown, and what counts as asked again
proposals, quotes       storing a proposal as a lesson, once its quote is checked
client_run              all of that as one-shot runs of a client
"""
