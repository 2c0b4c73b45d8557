"""`signoff doctor`: tries each thing that Signoff depends on, as a run would, and changes none of them."""

import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial

from signoff.doctor.model import check_model, mend_model
from signoff.doctor.sources import CHECKS
from signoff.errors import NotFound, Problem
from signoff.ledger import people, reading
from signoff.redaction import redact
from signoff.settings import OWNER_TEAM, get_settings, owner_sources
from signoff.sources import Sources


@dataclass(frozen=True)
class Finding:
    name: str
    text: str
    mend: str | None = None  # set when the check failed


def _attempt(name: str, check: Callable[[], str], mend: Callable[[Exception], str]) -> Finding:
    try:
        return Finding(name, redact(check()))
    except Exception as error:
        cause = error.message if isinstance(error, Problem) else f"{type(error).__name__}: {error}"
        return Finding(name, " ".join(redact(cause).split()), mend(error))


def _check_home() -> str:
    home = get_settings().private_home()
    with tempfile.TemporaryFile(dir=home):
        return str(home)


def _check_ledger() -> str:
    with reading() as db:
        return f"{db.dialect.name}; teams: {', '.join(people.list_teams(db))}"


def _sources_of(team: str) -> Sources:
    with reading() as db:
        if team not in people.list_teams(db):
            raise NotFound(f"There is no team named {team}.")
        return people.sources(db, team)


def _mend_source(team: str, name: str, advice: str, _: Exception) -> str:
    where = f"SIGNOFF_{name.upper()}" if team == OWNER_TEAM else f"`signoff team set {team} {name}=...`"
    return f"Use {where} to name {advice}."


def examine(team: str | None) -> Iterator[Finding]:
    team = (team or OWNER_TEAM).lower()
    get_settings()
    home = _attempt(
        "data folder", _check_home, lambda _: "Set SIGNOFF_HOME to a folder that you may write in."
    )
    yield home
    if home.mend:
        return
    ledger = _attempt(
        "ledger", _check_ledger, lambda _: "Check SIGNOFF_LEDGER_URL, and that its server is up."
    )
    yield ledger
    if ledger.mend and team != OWNER_TEAM:
        return
    sources = owner_sources() if ledger.mend else _sources_of(team)
    with ThreadPoolExecutor(len(CHECKS) + 1) as pool:  # so that dead hosts are waited for together
        started = [pool.submit(_attempt, "model", check_model, mend_model)]
        for name, check, advice in CHECKS:
            mend = partial(_mend_source, team, name, advice)
            started.append(pool.submit(_attempt, name, partial(check, sources), mend))
        for finding in started:
            yield finding.result()
