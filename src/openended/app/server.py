"""An HTTP server on the loopback interface that requires a random token in every URL."""

import secrets
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import uvicorn
from starlette.datastructures import MutableHeaders
from starlette.responses import PlainTextResponse, RedirectResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from openended.base.errors import InputError

_LOOPBACK = "127.0.0.1"
_SECURITY_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


@contextmanager
def run_server(application: ASGIApp, port: int = 0) -> Iterator[str]:
    """Serve `application` in a background thread and yield its URL; `port` 0 is ephemeral."""
    try:
        listener = socket.create_server((_LOOPBACK, port))
    except OSError as error:
        raise InputError(f"port: cannot listen on {port}: {error.strerror}") from None
    token = secrets.token_hex(16)
    server = uvicorn.Server(
        uvicorn.Config(
            _require_token(token, application),
            log_level="error",
            lifespan="off",
            ws="none",
            timeout_graceful_shutdown=1,
        )
    )
    thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
    with listener:
        thread.start()
        try:
            yield f"http://{_LOOPBACK}:{listener.getsockname()[1]}/{token}/"
        finally:
            server.should_exit = True
            thread.join()


def _require_token(token: str, application: ASGIApp) -> ASGIApp:
    """Mount `application` at /`token`/ and answer all other paths with status 403.

    The token is not a cookie, because browsers send cookies to every port of a host.
    """

    async def handle_request(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_SECURITY_HEADERS)
            await send(message)

        request_token, slash, _ = scope["path"][1:].partition("/")
        handler = application if slash else RedirectResponse(f"/{token}/")
        if not secrets.compare_digest(request_token.encode(errors="replace"), token.encode()):
            handler = PlainTextResponse(
                "The URL has no valid token. Open the full URL that openended printed.", 403
            )
        await handler({**scope, "root_path": f"/{token}"}, receive, send_with_headers)

    return handle_request
