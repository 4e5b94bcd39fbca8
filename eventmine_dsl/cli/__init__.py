"""The `emdsl` command: read arguments, call the API, print.

Each command imports what it needs when it runs, so that `--help` answers at once.
"""

import atexit
import gc
import io
import os
import sys
from contextlib import suppress
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from eventmine_dsl.cli import judging, predicting, showing, tasks, training
from eventmine_dsl.errors import Diagnostic, EmdslError, Location

_INTERRUPTED, _PIPE_CLOSED = 130, 141  # as a shell reports those signals
_OBJECTS_BETWEEN_COLLECTIONS = 50_000  # imports and corpora make many objects, and little garbage


class _Commands(TyperGroup):
    """Turns what is not a bug of ours into a message and an exit status."""

    def invoke(self, ctx: Any) -> Any:
        try:
            try:
                return super().invoke(ctx)
            finally:
                sys.stdout.flush()
        except KeyboardInterrupt:
            typer.echo("interrupted", err=True)
            raise typer.Exit(_INTERRUPTED) from None
        except BrokenPipeError:
            _discard_output()
            raise typer.Exit(_PIPE_CLOSED) from None
        except EmdslError as error:
            problems = error.diagnostics
        except OSError as error:
            _discard_output()
            place = Location(str(error.filename)) if error.filename else None
            problems = (Diagnostic(error.strerror or str(error), place),)
        from eventmine_dsl.cli import console

        for problem in problems:
            console.show_finding(problem)
        raise typer.Exit(1)


def _discard_output() -> None:
    """Python flushes standard output as it exits, which would fail again."""
    with suppress(OSError):
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _show_version(wanted: bool) -> None:
    if wanted:
        import eventmine_dsl

        typer.echo(f"emdsl {eventmine_dsl.__version__}")
        raise typer.Exit


app = typer.Typer(
    cls=_Commands,
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,  # drawing help with rich would double its time
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Extract nested events from text. To see it work: emdsl run example -o out"""


for _command in (
    training.run,
    tasks.init,
    tasks.compile,
    training.train,
    training.cv,
    predicting.predict,
    predicting.explain,
    judging.validate,
    judging.evaluate,
    judging.compare,
    showing.view,
    showing.export,
):
    app.command()(_command)


def main() -> None:
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)  # or Python would search every library for garbage as it exits
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # for terminals that lack Greek letters
    app(prog_name="emdsl")
