"""The web application, and the server that runs it."""

import gc
import signal
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version

import uvicorn
from fastapi import FastAPI
from fastapi_offline import FastAPIOffline

from refclass.app.api import (
    datasets,
    governance,
    inference,
    jobs,
    models,
    monitoring,
    openapi,
    predictions,
    records,
    status,
    views,
)
from refclass.app.api.bodies import LimitBodies
from refclass.app.api.guard import NO_KEYS, Guard
from refclass.app.api.observe import Observe
from refclass.app.api.problems import handle_framework_errors
from refclass.app.api.service import Service
from refclass.app.operations.logs import configure_logs, log
from refclass.app.operations.settings import Settings
from refclass.app.schemas.errors import Unavailable
from refclass.app.web.page import add_page

SHUTDOWN_SECONDS = 25  # for requests in flight; docker-compose.yml allows 30
KEEP_ALIVE_SECONDS = 75  # longer than clients and proxies keep a connection, so they close first


def create_app(settings: Settings) -> FastAPI:
    """Return the application. It serves once `state.service` is set."""
    app: FastAPI = FastAPIOffline(
        title="refclass",
        version=version("refclass"),
        description=openapi.SUMMARY,
        redoc_url=None,
        lifespan=_lifespan,
        generate_unique_id_function=lambda route: route.name,
        redirect_slashes=False,
        # A tracer would export what validation saw: patients' values.
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    for part in (
        predictions,
        datasets,
        jobs,
        models,
        governance,
        monitoring,
        status,
        views,
        records,
        inference,
    ):
        app.include_router(part.router)
    app.include_router(records.fhir_router)
    add_page(app, needs_key=bool(settings.api_keys))
    handle_framework_errors(app)
    # The last added is the first to run.
    app.add_middleware(LimitBodies, upload_mb=settings.max_upload_mb)
    app.add_middleware(Guard, settings=settings)
    app.add_middleware(Observe)
    openapi.publish(app)
    return app


def serve(settings: Settings, host: str, port: int) -> None:
    """Run the service until SIGINT or SIGTERM."""
    configure_logs()
    with _listen(host, port) as listener:
        app = create_app(settings)
        service = app.state.service = Service(settings)
        if not settings.api_keys:
            log.warning("no_keys", extra={"advice": NO_KEYS})
        config = uvicorn.Config(
            app,
            log_config=None,
            access_log=False,
            server_header=False,
            ws="none",
            timeout_keep_alive=KEEP_ALIVE_SECONDS,
            timeout_graceful_shutdown=SHUTDOWN_SECONDS,
        )
        # uvicorn raises the signal again when it is done, which would skip the clean-up at exit.
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: None)
        server = _Server(config, service)
        server.run([listener])
    if not server.started:
        raise Unavailable("not_started", "The service could not start. The log above says why.")


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, service: Service) -> None:
        super().__init__(config)
        self._service = service

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        gc.freeze()  # or every full collection would go through the routes, while patients wait
        gc.enable()
        if self.started and sockets:
            host, port = sockets[0].getsockname()[:2]
            url = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
            log.info("serving", extra={"url": url, "data_dir": str(self._service.store.root)})

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._service.begin_closing()
        await super().shutdown(sockets)


def _listen(host: str, port: int) -> socket.socket:
    """Take the port first, so that a second service on it stops before it touches any job."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family)
    except OSError as error:
        cause = str(error.strerror).partition(" (")[0]
        message = f"Cannot listen on {host}, port {port}: {cause}. Choose another --host or --port."
        raise Unavailable("cannot_listen", message) from None


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    async with app.state.service.running():
        yield
