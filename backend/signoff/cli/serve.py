import os
from pathlib import Path

import click


@click.command("serve")
@click.option("--port", default=2024, type=click.IntRange(0, 65535), show_default=True)
@click.option("--host", default="127.0.0.1", show_default=True)
@click.option("--no-browser", is_flag=True, help="Do not open the login link.")
@click.option("--studio", is_flag=True, help="Let LangGraph Studio in for this run, on loopback only.")
@click.option(
    "--config",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="A langgraph.json whose graphs are served too. Default: the one in this folder.",
)
def command(port: int, host: str, no_browser: bool, studio: bool, config: Path | None) -> None:
    """Serve the API and the UI."""
    if studio:
        os.environ["SIGNOFF_STUDIO"] = "true"
    from signoff.server.embedded.launch import serve

    serve(host, port, config=config, open_browser=not no_browser)
