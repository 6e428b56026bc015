"""The rules for merging two copies of the memory, and for checking one."""
