"""The files of other programs: prompts in Markdown, subagents and character cards."""
