"""`signoff routing`: how well dispatch questions are routed."""

import json
import random
import sys
from collections import Counter
from pathlib import Path
from typing import Literal

import click


@click.command()
@click.argument("file", required=False, type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option(
    "--by",
    type=click.Choice(["rules", "model", "both"]),
    help="`both` routes as the graph does. Default: the model if one is set, else the rules.",
)
@click.option("--sample", type=click.IntRange(1), help="Score only this many questions, the same each time.")
@click.option(
    "--at-least", type=click.FloatRange(0, 100), default=0, help="Fail below this percentage right."
)
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def command(
    file: Path | None,
    by: Literal["rules", "model", "both"] | None,
    sample: int | None,
    at_least: float,
    as_json: bool,
) -> None:
    """Score the dispatch router on labelled questions.

    Without FILE, the built-in, model-labelled set. Each line of FILE is like
    `weather+topology Any storms, and what is overloaded?`, with `none` for out of scope.
    """
    from signoff.apps.grid.dispatch.routing.examples import QUESTIONS, read_examples
    from signoff.apps.grid.dispatch.routing.scoring import score
    from signoff.settings import get_settings

    by = by or ("model" if get_settings().model else "rules")
    examples = read_examples(file or QUESTIONS)
    if sample:
        examples = random.Random(0).sample(examples, min(sample, len(examples)))
    with click.progressbar(length=len(examples), file=sys.stderr, hidden=by == "rules") as bar:
        marks = score(examples, by, bar.update)
    counts = Counter(mark.verdict for mark in marks)
    totals = {verdict: counts[verdict] for verdict in ("right", "asked", "wrong", "failed")}
    misses = [mark for mark in marks if mark.verdict != "right"]
    if as_json:
        report = {"by": by, "questions": len(marks), **totals, "misses": [vars(mark) for mark in misses]}
        click.echo(json.dumps(report, ensure_ascii=False))
    else:
        for mark in misses:
            expected, routed = ("+".join(route) or "none" for route in (mark.expected, mark.routed))
            click.echo(f"{mark.verdict:<6} {routed:<20} not {expected:<20} {mark.question}")
        shares = ", ".join(f"{count / len(marks):.1%} {verdict}" for verdict, count in totals.items())
        click.echo(f"{len(marks)} questions by {by}: {shares}")
    if 100 * counts["right"] < at_least * len(marks):
        raise click.ClickException(f"Fewer than {at_least:g}% were routed right.")
