"""What `signoff doctor` tries. A check says what it found, or raises."""

from signoff.apps.database.engines import Limits, open_database
from signoff.sources import Sources


def check_database(sources: Sources) -> str:
    schema = open_database(sources.database, sources.folder, Limits()).schema()
    return f"{sources.database or 'the sample'}: {len(schema.tables):,} tables"
