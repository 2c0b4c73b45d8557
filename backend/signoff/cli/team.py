from pathlib import Path

import click

from signoff.app import declared_sources


@click.group("team")
def command() -> None:
    """Add and list teams, and set their data sources."""


@command.command()
@click.argument("name")
def add(name: str) -> None:
    """Add a team. It starts with samples of its own."""
    from signoff.ledger import people, transaction

    with transaction() as db:
        click.echo(f"The team {people.add_team(db, name)} is ready.")


@command.command("list")
def list_() -> None:
    """List the teams, with the sources that each has set."""
    from signoff.ledger import people, reading
    from signoff.redaction import HIDDEN, redact

    with reading() as db:
        for team in people.list_teams(db):
            click.echo(team)
            for name, value in people.sources(db, team).chosen.items():
                # The source of an app that is gone may be a secret too.
                source = declared_sources().get(name)
                click.echo(f"  {name}={redact(value) if source and not source.is_secret else HIDDEN}")


@command.command("set")
@click.argument("name")
@click.argument("sources", nargs=-1, required=True, metavar="SOURCE=VALUE...")
def set_(name: str, sources: tuple[str, ...]) -> None:
    """Set a team's sources, such as database=parts.db. An empty value unsets one."""
    from signoff.ledger import people, transaction

    changes = {}
    for given in sources:
        source, equals, value = given.partition("=")
        source = source.lower().removeprefix("signoff_").replace("-", "_")
        if not equals or source not in declared_sources():
            raise click.UsageError(f"Write SOURCE=VALUE, with one of: {', '.join(declared_sources())}.")
        # The server may run in another folder.
        is_path = declared_sources()[source].is_path and value and "://" not in value
        changes[source] = str(Path(value).expanduser().absolute()) if is_path else value
    with transaction() as db:
        people.set_sources(db, name, changes)
    click.echo(f"Set {', '.join(changes)} for {name}.")
