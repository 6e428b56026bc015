"""One request for a page that spans the products, which visits each of them in turn."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

from markupsafe import Markup
from starlette.datastructures import ImmutableMultiDict

from ghostpaw_core import notices
from ghostpaw_core.errors import StorageError
from ghostpaw_core.projects import scope
from ghostpaw_core.web.forms.posted import NO_FIELDS
from ghostpaw_core.web.frame import Frame
from ghostpaw_core.web.rendering import Renderer
from ghostpaw_core.web.served_site import ServedSite
from ghostpaw_core.web.site import Visit
from ghostpaw_core.web.surroundings import Surroundings


@dataclass
class SpanningVisit:
    sites: Sequence[ServedSite]
    renderers: Mapping[str, Renderer]
    frame: Frame
    query: ImmutableMultiDict[str, str]
    now: datetime
    # Why the page may lack something.
    warnings: list[str] = field(default_factory=list, init=False)

    def visit_each(self, read: Callable[[Visit], None]) -> None:
        """A product whose file can't be read is left out, with a warning."""
        with notices.collect_notices() as found_notices:
            for served in self.sites:
                try:
                    self._visit(served, read)
                except StorageError as error:
                    name = served.name.capitalize()
                    self.warnings.append(f"{name} is left out. {error.message} {error.recovery}")
        # This one is about a scope that was typed in a terminal.
        found_notices.pop(scope.NOT_THE_FOLDER_CODE, None)
        self.warnings += found_notices.values()

    def render_part(self, visit: Visit, template: str, variables: Mapping[str, Any]) -> Markup:
        """With the templates of the visited product, and with links into its pages."""
        name = visit.site.product.name
        mount = next(served.mount for served in self.sites if served.name == name)
        frame = replace(self.frame, mount=mount, path="/")
        return Markup(self.renderers[name].render_part(template, frame, visit, variables))

    def _visit(self, served: ServedSite, read: Callable[[Visit], None]) -> None:
        with served.file.use() as db, scope.use_scope(self.frame.project.scopes[served.name]):
            read(Visit(served.site, db, self.now, self.query, NO_FIELDS))
            if notice := Surroundings(served.site.product, db).model_notice:
                notices.add("model_unavailable", notice)
