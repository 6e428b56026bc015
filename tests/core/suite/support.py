from contextlib import closing

from ghostpaw_core.suite.app import Suite


def use_tool(name, /, **arguments):
    product = next(each for each in Suite().products if name in [t.name for t in each.tools])
    with closing(product.connect()) as db:
        envelope = product.tool(name).handler(db, arguments)
    assert envelope["ok"], envelope
