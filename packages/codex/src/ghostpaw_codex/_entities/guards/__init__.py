"""Guards: beliefs that stop a shell command before it runs."""
