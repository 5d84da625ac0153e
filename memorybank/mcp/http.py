"""Streamable HTTP on loopback, behind bearer tokens."""

import contextlib
import hashlib
import hmac
import socket
from collections.abc import AsyncIterator, Callable, Mapping

import uvicorn
from mcp.server.transport_security import TransportSecuritySettings
from starlette.applications import Starlette
from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.routing import Mount
from starlette.types import ASGIApp, Receive, Scope, Send

from memorybank.errors import MbError
from memorybank.mcp.server import Server
from memorybank.mcp.session import Session

_WRITE_TOKEN, _READ_TOKEN = "MB_TOKEN", "MB_READ_TOKEN"
_ADDRESS = "127.0.0.1"
_LOOPBACK = [f"{name}{port}" for name in (_ADDRESS, "localhost") for port in ("", ":*")]
_SECURITY = TransportSecuritySettings(
    allowed_hosts=_LOOPBACK, allowed_origins=[f"http://{host}" for host in _LOOPBACK]
)
_GRACE_SECONDS = 5


def _tokens(environment: Mapping[str, str]) -> dict[str, str]:
    tokens = {
        name: token for name in (_WRITE_TOKEN, _READ_TOKEN) if (token := environment.get(name, "").strip())
    }
    hint = 'Make one with: python -c "import secrets; print(secrets.token_urlsafe())"'
    if not tokens:
        raise MbError(
            f"--http needs a bearer token in {_WRITE_TOKEN}, or a read-only one in {_READ_TOKEN}.", hint
        )
    if len(set(tokens.values())) < len(tokens):
        raise MbError(f"{_READ_TOKEN} is the same as {_WRITE_TOKEN}, so it could write.", hint)
    for name, token in tokens.items():
        if token.startswith("$"):
            raise MbError(f"{name} holds a variable that was not expanded.", "Set it to the token itself.")
        if not (token.isascii() and token.isprintable()):
            raise MbError(f"{name} has characters that an HTTP header cannot carry.", hint)
    return tokens


def _digest(token: str) -> bytes:
    """Digests are all of one length, so comparing them does not even show a token's."""
    return hashlib.sha256(token.encode()).digest()


def _application(session: Session, tokens: Mapping[str, str]) -> ASGIApp:
    """Each token leads to a server of its own, and the reader's has no tool that writes."""
    servers = {token: Server(session, read_only=name == _READ_TOKEN) for name, token in tokens.items()}
    apps = {
        _digest(token): server.streamable_http_app(
            stateless_http=True, json_response=True, transport_security=_SECURITY
        )
        for token, server in servers.items()
    }
    refusal = PlainTextResponse(
        "Send the header Authorization: Bearer TOKEN.", 401, {"WWW-Authenticate": "Bearer"}
    )

    async def guard(scope: Scope, receive: Receive, send: Send) -> None:
        scheme, _, token = Headers(scope=scope).get("authorization", "").partition(" ")
        given = _digest(token.strip() if scheme.lower() == "bearer" else "")
        opened = [app for digest, app in apps.items() if hmac.compare_digest(digest, given)]
        await (opened[0] if opened else refusal)(scope, receive, send)

    @contextlib.asynccontextmanager
    async def lifespan(_: Starlette) -> AsyncIterator[None]:
        async with contextlib.AsyncExitStack() as running:
            for server in servers.values():
                await running.enter_async_context(server.session_manager.run())
            yield

    return Starlette(routes=[Mount("", guard)], lifespan=lifespan)


def serve_http(
    session: Session, port: int, environment: Mapping[str, str], listening: Callable[[str], None]
) -> None:
    """Serve until interrupted. `listening` is given the URL once connections are accepted."""
    application = _application(session, _tokens(environment))
    try:
        listener = socket.create_server((_ADDRESS, port))
    except OSError as error:
        raise MbError(
            f"Port {port} cannot be opened: {error.strerror}.",
            "Pass another with --port, or 0 for any free one.",
        ) from None
    config = uvicorn.Config(
        application,
        log_level="warning",
        access_log=False,
        ws="none",
        timeout_graceful_shutdown=_GRACE_SECONDS,
    )
    with listener:
        listening(f"http://{_ADDRESS}:{listener.getsockname()[1]}/mcp")
        uvicorn.Server(config).run([listener])
