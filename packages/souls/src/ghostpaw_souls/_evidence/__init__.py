"""Observations of a soul, their themes, and the gate that they open."""
