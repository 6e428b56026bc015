"""A product's own soul, and the one layout of an identity as a prompt."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from ghostpaw_core.text import one_line


class PersonaTrait(NamedTuple):
    principle: str
    provenance: str


@dataclass(frozen=True)
class Persona:
    slug: str
    name: str
    description: str
    essence: str
    traits: tuple[PersonaTrait, ...]

    def render(self) -> str:
        """The persona as the foundation of a system prompt."""
        principles = (trait.principle for trait in self.traits)
        return render_identity(self.name, self.description, self.essence, principles)


def render_identity(name: str, description: str, essence: str, traits: Iterable[str]) -> str:
    """Markdown. Only the essence keeps its line breaks, so no other part can forge a heading."""
    blocks = [f"# {one_line(name)}"]
    if description:
        blocks.append(f"*{one_line(description)}*")
    if essence:
        blocks.append(essence)
    trait_lines = [f"- {one_line(trait)}" for trait in traits]
    if trait_lines:
        blocks.append("## Traits")
        blocks.append("\n".join(trait_lines))
    return "\n\n".join(blocks)
