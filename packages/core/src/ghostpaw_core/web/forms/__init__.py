"""A form on its way from the page to a tool: its fields, and who changed which."""
