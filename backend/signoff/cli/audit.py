import sys

import click


@click.group("audit")
def command() -> None:
    """Verify, search and export the audit."""


@command.command()
def verify() -> None:
    """Check the hash chain, and name the first broken record."""
    from signoff.ledger import audit, reading

    with reading() as db:
        count, last_hash = audit.verify(db)
    click.echo(f"The audit is whole: {count} records." + (f" Last hash: {last_hash}" if count else ""))


@command.command()
@click.argument("text", default="")
@click.option("--team", help="Default: the owner's team.")
@click.option("--user")
@click.option("--graph")
@click.option("--status")
@click.option("--limit", default=50, type=click.IntRange(1), show_default=True)
def search(
    text: str, team: str | None, user: str | None, graph: str | None, status: str | None, limit: int
) -> None:
    """List the traces whose events hold TEXT, newest first."""
    from signoff.ledger import reading, turns
    from signoff.ledger.queries import iso
    from signoff.settings import OWNER_TEAM

    with reading() as db:
        rows, total = turns.search(
            db, team or OWNER_TEAM, text, limit, 0, user=user, graph_id=graph, status=status
        )
    for row in rows:
        about = f"{row['user']:<12} {row['graph_id'] or '':<10} {row['status'] or 'open':<9}"
        click.echo(f"{row['trace_id']}  {iso(row['started_at'])[:19]}Z  {about} {row['query'][:60]!r}")
    click.echo(f"{len(rows)} of {total} traces.", err=True)


@command.command()
@click.option("--team", help="Default: every team.")
@click.option("--trace", help="One trace only.")
@click.option("--containing", help="Only events that hold this text.")
def export(team: str | None, trace: str | None, containing: str | None) -> None:
    """Print events as JSON Lines."""
    from signoff.ledger import audit, reading

    out = sys.stdout.buffer
    with reading() as db:
        for event in audit.events(db, team, trace_id=trace, text=containing):
            out.write(event.model_dump_json().encode() + b"\n")
