from pathlib import Path

import click


@click.command("aegra")
@click.option("--port", default=2024, type=click.IntRange(1, 65535), show_default=True)
@click.option("--host", default="127.0.0.1", show_default=True)
@click.option("--config", type=click.Path(exists=True, dir_okay=False, path_type=Path), help="As for serve.")
def command(port: int, host: str, config: Path | None) -> None:
    """Serve as one of several instances, on PostgreSQL and Redis."""
    from signoff.server.aegra.launch import serve

    serve(host, port, config)
