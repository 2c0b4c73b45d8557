from pathlib import Path

import click

from signoff.cli.options import config_option


@click.command("graph")
@click.argument("name")
@click.option(
    "--format", "style", type=click.Choice(["mermaid", "ascii"]), default="mermaid", show_default=True
)
@click.option("--ascii", "as_ascii", is_flag=True, help="Short for --format ascii.")
@click.option("--xray", is_flag=True, help="Draw the inside of its subgraphs too.")
@config_option
def command(name: str, style: str, as_ascii: bool, xray: bool, config: Path | None) -> None:
    """Print a graph as Mermaid or ASCII."""
    import importlib
    import runpy
    import sys

    from signoff.errors import Problem
    from signoff.registry import require
    from signoff.server.project import load_project

    graphs = load_project(config)["graphs"]
    if name not in graphs:
        require("graphs", name)
        raise Problem(f"There is no graph {name}. Choose from: {', '.join(graphs)}.")
    location, _, variable = graphs[name]["path"].rpartition(":")
    # As under `serve`, a user's graph may import its neighbours.
    sys.path.append(str(config.absolute().parent if config else Path.cwd()))
    try:
        found = (
            runpy.run_path(location) if location.endswith(".py") else vars(importlib.import_module(location))
        )
    except (OSError, ImportError) as error:
        raise Problem(f"The graph {name} cannot be loaded: {error}") from error
    if not hasattr(found.get(variable), "get_graph"):
        raise Problem(f"{location} has no compiled graph named {variable}.")
    drawing = found[variable].get_graph(xray=int(xray))
    click.echo(drawing.draw_ascii() if as_ascii or style == "ascii" else drawing.draw_mermaid())
