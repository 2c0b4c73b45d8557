import json

import click


@click.command("schema")
def command() -> None:
    """Print the JSON Schema of every question kind and API reply."""
    from signoff.server.schema import public_schema

    click.echo(json.dumps(public_schema(), indent=2))
