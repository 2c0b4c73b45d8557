"""Options that several commands take."""

from pathlib import Path

import click

config_option = click.option(
    "--config",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="A langgraph.json with graphs of your own. Default: the one in this folder.",
)
