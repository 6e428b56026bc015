"""Work as it comes in: rumors, and times as people type them."""
