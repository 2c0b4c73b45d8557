"""The list of closed shops, with a check, a route and a command that read it."""

from pathlib import Path

import click
from fastapi import APIRouter

from signoff import Sources, TeamSources, owner_sources

router = APIRouter()


def list_file(sources: Sources) -> Path:
    return Path(sources.closed_shops or sources.folder / "closed-shops.txt")


def closed(sources: Sources) -> list[str]:
    file = list_file(sources)
    return file.read_text(encoding="utf-8").splitlines() if file.exists() else []


def check(sources: Sources) -> str:
    return f"{len(closed(sources))} shops are closed"


@router.get("/api/closed-shops")
def closed_shops(sources: TeamSources) -> list[str]:
    return closed(sources)


@click.command()
def command() -> None:
    click.echo("\n".join(closed(owner_sources())))
