"""`refclass serve`: the one command that is no HTTP client."""

from typing import Annotated

import typer


def serve(
    host: Annotated[
        str, typer.Option(help="Any but loopback needs REFCLASS_API_KEYS.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free one.")] = 8000,
) -> None:
    """Run the service, with the settings in the REFCLASS_* variables."""
    # Imported here, or every other command would wait a second for the numerical libraries.
    from pydantic import ValidationError

    from refclass.app.api import main
    from refclass.app.operations.settings import Settings
    from refclass.app.schemas.errors import ServiceError

    try:
        settings = Settings()
        main.serve(settings, host, port)
    except ValidationError as error:
        fault = error.errors()[0]
        cause = fault["msg"].removeprefix("Value error, ")
        raise SystemExit(f"REFCLASS_{str(fault['loc'][0]).upper()}: {cause}.") from None
    except ServiceError as error:
        raise SystemExit(error.message) from None
    except OSError as error:
        cause = f"{error.filename}: {error.strerror}"
        raise SystemExit(f"Cannot use {cause}. Check REFCLASS_DATA_DIR.") from None
