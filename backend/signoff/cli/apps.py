import click


@click.command("apps")
def command() -> None:
    """List the apps, and say why any is left out."""
    from signoff.app import declared_apps
    from signoff.registry import absent_apps

    for name, app in declared_apps().items():
        in_use = f"In use. Graphs: {', '.join(app.graphs) or 'none'}."
        click.echo(f"{name:<12} {absent_apps().get(name, in_use)}")
