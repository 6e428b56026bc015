"""Who may use the pages: this user's browser, on pages of ours, and nobody else.

A browser sends a host's cookies to all of its ports, so a name or a port can't keep the token from
other local servers. A path can: the cookie goes only to addresses below the entrance, a random
folder that is known to our own pages alone.
"""

import secrets
from collections.abc import Awaitable, Callable
from http import HTTPStatus

from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response

from ghostpaw_core.web.address import ENTRANCE_SIGN, parse_address

HOST = "127.0.0.1"
_DEFAULT_HTTP_PORT = 80
Respond = Callable[[Request], Awaitable[Response]]

_ENTRANCE_BYTES = 12
# Its files need no token, as the page that turns a browser away uses them.
_PUBLIC_FOLDER = "/shell/"
_SECURITY_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self' data:; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class Guard:
    def __init__(self, port: int) -> None:
        self.csrf = secrets.token_urlsafe()
        self.entrance = f"/{ENTRANCE_SIGN}{secrets.token_urlsafe(_ENTRANCE_BYTES)}"
        # Its name is random too, so that another server's cookie can't take its place.
        self._cookie = f"ghostpaw-{secrets.token_hex(4)}"
        self._port = port
        self._token = secrets.token_urlsafe()
        self._single_use_tokens: list[str] = []
        self._hosts = [HOST, "localhost"]
        if port != _DEFAULT_HTTP_PORT:
            self._hosts = [f"{host}:{port}" for host in self._hosts]

    def address(self, *, single_use: bool = False) -> str:
        """The address with a token. Other users can read a command line, so there it works once."""
        token = self._token
        if single_use:
            token = secrets.token_urlsafe()
            self._single_use_tokens.append(token)
        return f"http://{HOST}:{self._port}/?token={token}"

    def is_csrf_token(self, text: str) -> bool:
        return _equals_secret(text, self.csrf)

    async def __call__(self, request: Request, respond: Respond, turn_away: Respond) -> Response:
        """Let a request in, with only the page's path left, and its project in `request.state`."""
        address = parse_address(request.scope["raw_path"].decode("latin-1"))
        request.scope["path"] = address.path
        request.state.project = address.project

        response: Response
        is_inside = _equals_secret(address.entrance, self.entrance)
        has_cookie = _equals_secret(request.cookies.get(self._cookie, ""), self._token)
        is_public = request.method == "GET" and address.path.startswith(_PUBLIC_FOLDER)
        if refusal := self._refusal_if_foreign(request):
            response = PlainTextResponse(refusal, HTTPStatus.FORBIDDEN)
        elif self._accept_token(request.query_params.get("token", "")):
            response = await respond(request)
            response.set_cookie(
                self._cookie, self._token, path=self.entrance, httponly=True, samesite="strict"
            )
        elif (is_inside and has_cookie) or is_public:
            response = await respond(request)
        else:
            response = await turn_away(request)
        response.headers.update(_SECURITY_HEADERS)
        if is_inside and is_public:
            # They hold no data, and the next start has another entrance.
            response.headers["Cache-Control"] = "private, max-age=86400"
        return response

    def _refusal_if_foreign(self, request: Request) -> str | None:
        """Why a request for another host, or from another site, is refused."""
        host = request.headers.get("host")
        if host not in self._hosts:
            return "These pages answer only at this machine's loopback address."
        has_foreign_origin = request.headers.get("origin") not in (None, f"http://{host}")
        # Another site may link to the pages, but not post to them.
        fetch_site = request.headers.get("sec-fetch-site", "none")
        is_foreign_post = request.method == "POST" and fetch_site not in ("none", "same-origin")
        if has_foreign_origin or is_foreign_post:
            return "These pages refuse requests from other sites."
        return None

    def _accept_token(self, text: str) -> bool:
        """Whether it is a valid token. One for a single use is then used up."""
        for token in self._single_use_tokens:
            if _equals_secret(text, token):
                self._single_use_tokens.remove(token)
                return True
        return _equals_secret(text, self._token)


def _equals_secret(text: str, secret: str) -> bool:
    """Compare in constant time."""
    return secrets.compare_digest(text.encode(errors="replace"), secret.encode())
