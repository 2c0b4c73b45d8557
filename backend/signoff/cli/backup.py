from datetime import datetime
from pathlib import Path

import click


@click.command("backup")
@click.argument("folder", type=click.Path(path_type=Path), required=False)
def command(folder: Path | None) -> None:
    """Copy the data folder into a new FOLDER, also while the server runs."""
    from signoff.backup import back_up

    folder = folder or Path(f"signoff-backup-{datetime.now():%Y%m%d-%H%M%S}")
    back_up(folder)
    click.echo(f"Backed up to {folder}. To restore, stop the server and point SIGNOFF_HOME at a copy of it.")
