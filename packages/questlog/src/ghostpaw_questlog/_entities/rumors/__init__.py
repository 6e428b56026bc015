"""Rumors: things that may become work."""
