"""The entry point: picks the subcommand, and turns errors into a line and an exit code."""

import gc
import io
import os
import signal
import sys
from importlib import import_module

from hwad.cli.arguments import parse_arguments
from hwad.cli.inputs import watch_inputs
from hwad.errors import HwadError
from hwad.sweep.worker import ONE_THREAD

# What a shell reports for a process that SIGPIPE ended. Windows has no such signal.
BROKEN_PIPE = 141


def main() -> None:
    os.environ.update(ONE_THREAD)
    # A terminal that cannot show a label must not cost the summary.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    # A scheduler's time limit ends a run as Ctrl-C does.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # Importing the libraries makes many objects and no garbage; collecting that often costs a tenth of the start.
    gc.set_threshold(50_000, 20, 20)
    code = run(sys.argv[1:])
    gc.freeze()  # Likewise on exit.
    sys.exit(code)


def run(argv: list[str]) -> int:
    try:
        arguments = parse_arguments(argv)
        if hasattr(arguments, "overwrite"):
            watch_inputs()
        # Each subcommand imports only the libraries that it needs.
        module, function = arguments.handler.split(":")
        return getattr(import_module(f"hwad.cli.{module}"), function)(arguments) or 0
    except HwadError as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Or Python complains again on exit.
        return BROKEN_PIPE
    except OSError as error:
        where = f" ({error.filename})" if error.filename else ""
        print(
            f"error: {error.strerror or error}{where}. Check the path, its permissions and the free space.",
            file=sys.stderr,
        )
        return 1
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr)
        return 130
