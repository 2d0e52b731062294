"""The command line. Importing a module below adds its commands to the application."""

import io
import json
import sys

# In the order that --help lists them.
# isort: off
from alframe.cli import demo, gathering, reports, listing, experiments, authoring  # noqa: F401

# isort: on
from alframe.cli.app import Exit, app
from alframe.errors import AlframeError, ArgumentError, OracleError

EXTRAS = {
    "sklearn": "sklearn",
    "matplotlib": "plot",
    "hypothesis": "testing",
    "pytest": "testing",
    "dask": "dask",
    "distributed": "dask",
}


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app()
    except (AlframeError, OSError) as error:
        mistake = isinstance(error, ArgumentError | OSError) and not isinstance(error, OracleError)
        _fail(str(error), Exit.MISTAKE if mistake else Exit.FAILED)
    except ModuleNotFoundError as error:
        package = str(error.name).partition(".")[0]
        if package not in EXTRAS:
            raise
        _fail(f"this needs {package}; install alframe's extra [{EXTRAS[package]}]", Exit.FAILED)


def _fail(message: str, code: Exit) -> None:
    if "--json" in sys.argv:
        print(json.dumps({"error": message}))
    print(f"error: {message}", file=sys.stderr)
    sys.exit(code)
