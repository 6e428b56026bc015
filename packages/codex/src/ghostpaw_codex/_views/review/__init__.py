"""What needs a look, and the health of the whole memory."""
