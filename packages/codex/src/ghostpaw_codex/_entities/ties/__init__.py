"""A tie links a belief to a file, so that a change to the file flags the belief."""
