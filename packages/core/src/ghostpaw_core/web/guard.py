"""Who may use the pages: this user's browser, on pages of ours, and nobody else."""

import secrets
from collections.abc import Awaitable, Callable

from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response

HOST = "127.0.0.1"
Respond = Callable[[Request], Awaitable[Response]]

# What the page that turns a browser away is styled with.
_LOOK = ("/shell/shell.css", "/shell/paw.svg")
_HEADERS = {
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
        self._token = secrets.token_urlsafe()
        self._single_use: list[str] = []
        self._port = port
        # Browsers send a host's cookies to all of its ports.
        self.cookie = f"ghostpaw-{port}"
        suffix = "" if port == 80 else f":{port}"
        self._hosts = (f"{HOST}{suffix}", f"localhost{suffix}")

    def address(self, *, single_use: bool = False) -> str:
        """The way in. A browser's command line is public, so what goes there works only once."""
        if single_use:
            self._single_use.append(secrets.token_urlsafe())
        token = self._single_use[-1] if single_use else self._token
        return f"http://{HOST}:{self._port}/?token={token}"

    def is_csrf(self, given: str) -> bool:
        return _same(given, self.csrf)

    async def __call__(self, request: Request, respond: Respond, turn_away: Respond) -> Response:
        response: Response
        if refusal := self._foreign(request):
            response = PlainTextResponse(refusal, 403)
        elif self._is_token(request.query_params.get("token", "")):
            response = await respond(request)
            response.set_cookie(self.cookie, self._token, httponly=True, samesite="strict")
        elif _same(request.cookies.get(self.cookie, ""), self._token):
            response = await respond(request)
        else:
            is_look = request.method == "GET" and request.url.path in _LOOK
            response = await (respond if is_look else turn_away)(request)
        response.headers.update(_HEADERS)
        return response

    def _foreign(self, request: Request) -> str | None:
        host = request.headers.get("host")
        if host not in self._hosts:
            return "These pages answer only at this machine's loopback address."
        site = request.headers.get("sec-fetch-site", "none") if request.method == "POST" else "none"
        own_origin = request.headers.get("origin") in (None, f"http://{host}")
        if not own_origin or site not in ("none", "same-origin"):
            return "These pages refuse requests from other sites."
        return None

    def _is_token(self, given: str) -> bool:
        used = [token for token in self._single_use if _same(given, token)]
        self._single_use = [token for token in self._single_use if token not in used]
        return bool(used) or _same(given, self._token)


def _same(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(errors="replace"), secret.encode())
