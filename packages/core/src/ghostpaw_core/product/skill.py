"""A product's Agent Skill: the text of its SKILL.md."""

import json

from ghostpaw_core.product.declaration import Product
from ghostpaw_core.tools import Tool
from ghostpaw_core.tools.fields import Fields


def skill_text(product: Product, references: str = "references") -> str:
    """The skill, with links to the workflows in the folder `references`."""
    command = product.command
    tools = "\n\n".join(map(_tool_section, product.tools))
    workflows = "\n".join(
        f"- [{name}]({references}/{name}.md): {product.workflows.summary(name)}"
        for name in product.workflows
    )
    scope_advice = ""
    if product.has_projects:
        scope_advice = "\nAdd `--scope FOLDER`, the project's top folder, to keep projects apart."
    description = json.dumps(f"{product.summary} {product.when_to_use}", ensure_ascii=False)
    return f"""\
---
name: {product.name}
description: {description}
license: MIT
compatibility: Needs the {command} MCP server or command.
metadata:
  version: "{product.version}"
---

# {product.name.capitalize()}

{product.instructions.strip()}

## Calling a tool

Use the MCP tools if they are connected. Otherwise run `{command} call TOOL 'JSON'`, or
`{command} call TOOL -` with the JSON on standard input. `{command} describe TOOL` gives a tool's
schema, and `{command} brief` what to know as you start.{scope_advice}

Read a reply's `outcome`: `success`, `no_op` (it already held), `needs_clarification` (answer the
question and call again) or `error` (follow `error.recovery`). Heed `warnings`; `next` has ready
calls. A list goes on with its `nextCursor` as `cursor`. Times are ISO 8601.
Storing a secret asks first. Give `keepSecret` only if it is none, or the user agrees.

## Tools

A `?` marks an optional field.

{tools}

## Workflows

Read one when it applies, here or with `{command} skill NAME`.

{workflows}
"""


def action_lines(tool: Tool) -> list[str]:
    """A list item for each set of fields, with the actions that take it."""
    actions_by_fields: dict[str, list[str]] = {}
    for action in tool.actions:
        label = f"`{action}`"
        if action == tool.default:
            label += " (default)"
        actions_by_fields.setdefault(_format_fields(tool.fields(action)), []).append(label)

    lines = []
    for fields, labels in actions_by_fields.items():
        if not tool.selector:
            lines.append(f"- {fields}")
        elif fields:
            lines.append(f"- {tool.selector} {', '.join(labels)}: {fields}")
        else:
            lines.append(f"- {tool.selector} {', '.join(labels)}")
    return lines


def _format_fields(fields: Fields) -> str:
    names = []
    for name, field in fields.items():
        if field.shape.listed:
            names.append(f"`{name}`" if field.required else f"`{name}?`")
    return ", ".join(names)


def _tool_section(tool: Tool) -> str:
    lines = [f"### {tool.name}", "", tool.definition["description"], "", *action_lines(tool)]
    return "\n".join(lines)
