"""The gate: the tools change an identity only if the evidence allows it."""
