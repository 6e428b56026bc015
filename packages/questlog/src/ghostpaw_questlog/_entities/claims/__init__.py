"""Claims: who holds a quest in progress, who may take one, and who lost one.

A claim is stored in its quest's row, so these rules work on that row.
"""
