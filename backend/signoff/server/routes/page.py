"""The built UI. It holds no data, so it needs no token."""

import secrets

from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse, PlainTextResponse
from starlette.middleware.gzip import GZipMiddleware
from starlette.staticfiles import StaticFiles
from starlette.types import Scope

from signoff.server.project import PACKAGE

UI = PACKAGE / "ui"
_POLICY = (
    "default-src 'self'; style-src 'self' 'nonce-{nonce}'; img-src 'self' data: blob:; "
    "object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
)
_HEADERS = {"x-content-type-options": "nosniff", "referrer-policy": "no-referrer"}

router = APIRouter(include_in_schema=False)


@router.api_route("/", methods=["GET", "HEAD"])
def page(_: Request) -> Response:
    if not (UI / "index.html").is_file():
        return PlainTextResponse("The UI is not built. Start Signoff with `npm start`, which builds it.")
    nonce = secrets.token_urlsafe(16)
    html = (UI / "index.html").read_text(encoding="utf-8").replace("__CSP_NONCE__", nonce)
    policy = {"content-security-policy": _POLICY.format(nonce=nonce), "cache-control": "no-store"}
    return HTMLResponse(html, headers=_HEADERS | policy)


class _Assets(StaticFiles):
    async def check_config(self) -> None:
        """Before the UI is built, every asset is simply missing."""

    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        # An asset's name holds a hash of its content.
        response.headers.update(_HEADERS | {"cache-control": "max-age=31536000, immutable"})
        return response


router.mount("/assets", GZipMiddleware(_Assets(directory=UI / "assets", check_dir=False), compresslevel=3))
