"""All that the app adds to Signoff."""

from signoff.app import App, Command, Source

app = App(
    "shutters",
    graphs={"shutters": "shutters.graph:graph"},
    actions={"close_shop": "shutters.graph:CLOSE_SHOP"},
    sources=[Source("closed_shops", "a text file", is_path=True, check="shutters.shops:check")],
    routes=["shutters.shops:router"],
    commands={"closed": Command("shutters.shops:command", "List the shops that are closed.")},
)
