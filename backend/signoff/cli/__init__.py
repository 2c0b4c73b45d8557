"""The `signoff` command. Each module here that defines `command` is a subcommand.

Those modules import their work inside functions, so that `--help` stays quick.
"""

import importlib
import pkgutil
from typing import Any

import click

from signoff.errors import Problem


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(module.name for module in pkgutil.iter_modules(__path__))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = importlib.import_module(f"{__name__}.{cmd_name}").command
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except Problem as problem:
            raise click.ClickException(problem.message) from problem


@click.group(cls=Commands)
@click.version_option(package_name="signoff")
def main() -> None:
    """Multi-agent workflows that act only after a person signs off."""
