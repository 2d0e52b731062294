"""The command line. Importing a module below adds its commands to the application."""

import contextlib
import functools
import io
import json
import sys
import warnings
from collections.abc import Iterator

# In the order that --help lists them.
# isort: off
from alframe.cli import demo, init, run, ask, tell, skip, undo, report, predict, edges  # noqa: F401
from alframe.cli import window, best, importance, failure_modes  # noqa: F401
from alframe.cli import check_sample, plugins, simulate, reproduce, new_plugin, check  # noqa: F401

# isort: on
from alframe.cli.app import Exit, app, remark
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
        with _plain_warnings():
            app()
    except (AlframeError, OSError) as error:
        mistake = isinstance(error, ArgumentError | OSError) and not isinstance(error, OracleError)
        _fail(str(error), Exit.MISTAKE if mistake else Exit.FAILED)
    except ModuleNotFoundError as error:
        package = str(error.name).partition(".")[0]
        if package not in EXTRAS:
            raise
        _fail(f"this needs {package}; install alframe's extra [{EXTRAS[package]}]", Exit.FAILED)


@contextlib.contextmanager
def _plain_warnings() -> Iterator[None]:
    """Each on one line and once, without the source code that raised it."""
    once = functools.cache(remark)
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_, **__: once(
            f"warning: {' '.join(str(message).splitlines())}"
        )
        yield


def _fail(message: str, code: Exit) -> None:
    if "--json" in sys.argv:
        print(json.dumps({"error": message}))
    remark(f"error: {message}")
    sys.exit(code)
