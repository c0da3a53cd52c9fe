"""Serves the page on loopback, to that page alone."""

import threading
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from pathlib import Path

import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles

from noughts.agents.names import Spec
from noughts.experiment.project import Project
from noughts.support.errors import NoughtsError
from noughts.support.progress import notice
from noughts.web.loopback import HOST, listen
from noughts.web.roster import Roster
from noughts.web.routes import learning_routes, play_routes, replay_routes, warm_up

MAX_BODY = 4096
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}


def serve(project: Project | None, guests: Sequence[Spec], port: int) -> None:
    app = _new_app(project, guests, port)
    with listen(port) as listening, suppress(KeyboardInterrupt):
        print(f"Open http://{HOST}:{port}/", flush=True)
        notice("Ctrl-C stops it. The first time, Ultimate takes about 20 s to compile.")
        threading.Thread(target=warm_up, daemon=True).start()
        config = uvicorn.Config(app, log_level="warning")
        uvicorn.Server(config).run([listening])


def _new_app(project: Project | None, guests: Sequence[Spec], port: int) -> FastAPI:
    # FastAPI's own documentation pages load scripts from the web.
    app = FastAPI(openapi_url=None)
    # A browser leaves the default port out of the Host header.
    hosts = {f"{name}:{port}".removesuffix(":80") for name in (HOST, "localhost")}

    @app.middleware("http")
    async def guard(request: Request, answer: Callable[[Request], Awaitable[Response]]) -> Response:
        headers = request.headers
        if not _is_from_our_page(request, hosts):
            return _refusal(403, f"Only the page at http://{HOST}:{port}/ may use this server.")
        if "transfer-encoding" in headers or int(headers.get("content-length", 0)) > MAX_BODY:
            return _refusal(413, f"A request must state its length, of at most {MAX_BODY} bytes.")
        response = await answer(request)
        response.headers.update(_HEADERS)
        return response

    @app.exception_handler(NoughtsError)
    def bad_input(request: Request, error: NoughtsError) -> Response:
        return _refusal(400, str(error))

    @app.exception_handler(OSError)
    def bad_file(request: Request, error: OSError) -> Response:
        return _refusal(400, f"{error.filename}: {error.strerror}.")

    @app.exception_handler(RequestValidationError)
    def bad_request(request: Request, error: RequestValidationError) -> Response:
        fault = error.errors()[0]
        return _refusal(400, f"{fault['loc'][-1]}: {fault['msg']}.")

    roster = Roster(project.root if project else None, guests)
    for routes in (play_routes, learning_routes, replay_routes):
        app.include_router(routes(roster), prefix="/api")
    app.mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True))
    return app


def _is_from_our_page(request: Request, hosts: set[str]) -> bool:
    """Another site's page can send requests here, even under a host name of its own."""
    host = request.headers.get("host", "").lower()
    origin = request.headers.get("origin")
    if host not in hosts or origin not in (None, f"http://{host}"):
        return False
    # Another site may link to the page itself, but ask for nothing else.
    site = request.headers.get("sec-fetch-site", "none")
    return site in ("same-origin", "none") or request.url.path == "/"


def _refusal(status: int, message: str) -> Response:
    # The message may quote half of a surrogate pair from the request, which UTF-8 can't hold.
    printable = message.encode(errors="replace").decode()
    return JSONResponse({"error": printable}, status, _HEADERS)
