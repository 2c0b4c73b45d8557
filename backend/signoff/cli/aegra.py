from pathlib import Path

import click

from signoff.cli.options import config_option


@click.command("aegra")
@click.option("--port", default=2024, type=click.IntRange(1, 65535), show_default=True)
@click.option("--host", default="127.0.0.1", show_default=True)
@config_option
def command(port: int, host: str, config: Path | None) -> None:
    """Serve as one of several instances, on PostgreSQL and Redis."""
    from signoff.server.runtimes.aegra.launch import serve

    serve(host, port, config)
