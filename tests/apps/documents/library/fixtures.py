"""Small PDF and Word files, and a web server on loopback."""

import io
from contextlib import contextmanager, suppress
from urllib.parse import urlsplit

import docx

from tests.support.web import QuietHandler, listening

SCAN = object()


def pdf(*pages):
    """Each page is a line of text, or SCAN for a picture."""
    picture = "BI /W 1 /H 1 /CS /G /BPC 8 /F /AHx ID 80> EI"
    streams = [picture if page is SCAN else f"BT /F 12 Tf 50 700 Td ({page}) Tj ET" for page in pages]
    kids = " ".join(f"{3 + 2 * number} 0 R" for number in range(len(pages)))
    objects = ["<</Type/Catalog/Pages 2 0 R>>", f"<</Type/Pages/Count {len(pages)}/Kids[{kids}]>>"]
    for stream in streams:
        fonts = "/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>"
        objects.append(
            f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]{fonts}/Contents {len(objects) + 2} 0 R>>"
        )
        objects.append(f"<</Length {len(stream)}>>\nstream\n{stream}\nendstream")
    body = "".join(f"{number} 0 obj\n{text}\nendobj\n" for number, text in enumerate(objects, start=1))
    return f"%PDF-1.4\n{body}trailer\n<</Root 1 0 R>>\n%%EOF".encode()


def word(build):
    document, file = docx.Document(), io.BytesIO()
    build(document)
    document.save(file)
    return file.getvalue()


@contextmanager
def website(routes):
    """`routes` maps a path to (status, headers, chunks of the body). Yields the URL and the requests seen."""
    seen = []

    class Handler(QuietHandler):
        def do_GET(self):
            self.body = self.rfile.read(int(self.headers.get("content-length", 0)))
            seen.append(self)
            status, headers, chunks = routes[urlsplit(self.path).path]
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            with suppress(ConnectionError):
                self.wfile.writelines(chunks)

        do_POST = do_GET

    with listening(Handler) as url:
        yield url, seen
