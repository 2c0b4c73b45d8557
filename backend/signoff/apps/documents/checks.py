"""What `signoff doctor` tries. A check says what it found, or raises."""

import asyncio

from signoff.apps.documents.library import catalog
from signoff.apps.documents.library.library import library_for
from signoff.apps.documents.library.web import search_web
from signoff.sources import Sources


def check_documents(sources: Sources) -> str:
    library = library_for(sources.folder, sources.documents)
    return (
        f"{sources.documents or 'the sample'}: {len(catalog.scan(library.root, library.cache).files):,} files"
    )


def check_search(sources: Sources) -> str:
    if not (sources.search_url or sources.tavily_key):
        return "not set, so the web is not searched"
    asyncio.run(search_web("power transformer", 1, sources.search_url, sources.tavily_key))
    return "the search engine answered"
