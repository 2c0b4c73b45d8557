from pathlib import Path

import click

_PATHS = ("database", "grid", "maintenance", "layers", "alerts", "documents")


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
            chosen = people.sources(db, team).model_dump(exclude={"team", "folder"}, exclude_none=True)
            for name, value in chosen.items():
                click.echo(f"  {name}={HIDDEN if name.endswith('_key') else redact(value)}")


@command.command("set")
@click.argument("name")
@click.argument("sources", nargs=-1, required=True, metavar="SOURCE=VALUE...")
def set_(name: str, sources: tuple[str, ...]) -> None:
    """Set a team's sources, such as database=parts.db. An empty value unsets one."""
    from signoff.ledger import people, transaction
    from signoff.sources import SourceSettings

    changes = {}
    for given in sources:
        source, equals, value = given.partition("=")
        source = source.lower().removeprefix("signoff_").replace("-", "_")
        if not equals or source not in SourceSettings.model_fields:
            raise click.UsageError(
                f"Write SOURCE=VALUE, with one of: {', '.join(SourceSettings.model_fields)}."
            )
        # The server may run in another folder.
        is_path = source in _PATHS and value and "://" not in value
        changes[source] = str(Path(value).expanduser().absolute()) if is_path else value
    with transaction() as db:
        people.set_sources(db, name, changes)
    click.echo(f"Set {', '.join(changes)} for {name}.")
