"""Serving the page and its files."""

from fastapi import FastAPI
from fastapi.responses import HTMLResponse
from fastapi.staticfiles import StaticFiles
from jinja2 import Environment, PackageLoader, StrictUndefined

from refclass.core.present.wording import OPTIONS, SHARES

POLICY = (
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "img-src 'self'",
    "connect-src 'self'",
    "base-uri 'none'",
    "frame-ancestors 'none'",
    "form-action 'none'",  # so that no form can ever put a key or a patient in a URL
    "require-trusted-types-for 'script'",  # so that no script can turn users' text into markup
)
HEADERS = {"Content-Security-Policy": "; ".join(POLICY), "Referrer-Policy": "no-referrer"}
STATIC: list[str | tuple[str, str]] = [
    ("refclass.app.web", "static"),
    ("refclass.core.present", "static"),
]


def add_page(app: FastAPI, needs_key: bool) -> None:
    templates = Environment(
        loader=PackageLoader("refclass.app.web"), autoescape=True, undefined=StrictUndefined
    )
    html = templates.get_template("page.html").render(
        needs_key=needs_key, version=app.version, names={"OPTIONS": OPTIONS, "SHARES": SHARES}
    )

    @app.api_route("/", methods=["GET", "HEAD"], include_in_schema=False)
    async def page() -> HTMLResponse:
        return HTMLResponse(html, headers=HEADERS)

    app.mount("/static", StaticFiles(packages=STATIC))
