"""The statements of a Markdown file, each with the headings that it stands under."""
