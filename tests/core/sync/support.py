"""Copies of one product's store, and what must be the same in them."""

import json
import re
from importlib import import_module

from ghostpaw_core.caller import Caller
from ghostpaw_core.merge.loading import StoredEntries
from ghostpaw_core.merge.serialization import entry_to_sync_json
from ghostpaw_core.merge.tables import read_layouts


class Copy:
    """One machine's file."""

    def __init__(self, product, file):
        self.file, self.package = file, import_module(f"ghostpaw_{product}")
        self.product = import_module(f"ghostpaw_{product}._product").PRODUCT
        self.db = self.package.connect(file)

    def __getattr__(self, name):
        """Any function of the library, on this copy."""
        homes = (self.package, self.package.write, self.package.read)
        function = next(getattr(home, name) for home in homes if hasattr(home, name))
        return lambda *given, **named: function(self.db, *given, **named)

    def use(self, tool, **given):
        return self.product.tool(tool).handler(self.db, given)

    def sync(self, *given, **named):
        [report] = self.package.sync(self.db, *given, **named)
        assert (report.problem, report.skipped) == (None, {})
        return report

    def brief(self):
        return self.product.brief(self.db, 4000, Caller.COMMAND)

    def records(self):
        """Every row, without what is local: ids, numbers and authors."""
        layouts = read_layouts(self.db, self.product.transfer.tables)
        found = set()
        for entry in StoredEntries(self.db, layouts, None):
            line = entry_to_sync_json(entry) | {"madeBy": None, "number": None}
            found.add(json.dumps(line, sort_keys=True))
        return found

    def bytes_on_disk(self):
        return b"".join(each.read_bytes() for each in self.file.parent.rglob("*") if each.is_file())


def as_newer_release(state_file):
    """The bytes of a published file, with a format version that no release has yet."""
    return re.sub(rb'"version":\d+', b'"version":99', state_file, count=1)


def settle(*copies):
    """Sync all in turn until nothing moves. Returns the clashes that were reported."""
    clashes = []
    for _ in range(8):
        reports = [copy.sync() for copy in copies]
        clashes += (clash for report in reports for clash in report.clashes)
        if not any(each.added or each.changed or each.erased or each.sent for each in reports):
            assert all(copy.doctor().healthy for copy in copies), [c.doctor() for c in copies]
            return clashes
    raise AssertionError(f"The copies don't come to rest: {reports}")
