"""What `signoff doctor` tries. A check says what it found, or raises."""

from signoff.apps.database.databases import named_locations
from signoff.apps.database.engines import Limits, open_database
from signoff.errors import Problem
from signoff.sources import Sources


def _count_tables(location: str | None, sources: Sources) -> str:
    return f"{len(open_database(location, sources.folder, Limits()).schema().tables):,} tables"


def check_database(sources: Sources) -> str:
    if sources.databases and not sources.database:
        return "no default is set"
    return f"{sources.database or 'the sample'}: {_count_tables(sources.database, sources)}"


def check_databases(sources: Sources) -> str:
    found, failed = [], False
    for name, location in named_locations(sources.databases).items():
        try:
            found.append(f"{name}: {_count_tables(location, sources)}")
        except Problem as problem:
            found.append(f"{name}: {problem.message.rstrip('.')}")
            failed = True
    if failed:
        raise Problem("; ".join(found))
    return "; ".join(found) or "none is named"
