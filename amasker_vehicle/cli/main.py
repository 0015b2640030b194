"""Parses the command line and turns failures into messages and exit statuses."""

import argparse
import gc
import importlib
import io
import logging
import os
import pkgutil
import sys

from ..errors import InputError, OperationError
from . import commands


class _PrintVersion(argparse.Action):
    """Unlike argparse's own action, this reads the package's metadata only when it is asked for."""

    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        from importlib.metadata import version

        print(parser.prog, version("amasker-vehicle"))
        parser.exit()


def main() -> int:
    # The arrays are small, so a pool of BLAS threads would only spin and delay the audio.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(50_000)  # imports make many objects and little garbage; the default costs them 0.2 s
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a seat's name may not fit the terminal's encoding
    logging.basicConfig(format="%(message)s")
    logging.getLogger("amasker_vehicle").setLevel(logging.INFO)
    parser = argparse.ArgumentParser(prog="amasker-vehicle", description="Speech privacy between car seats.")
    parser.add_argument("--version", action=_PrintVersion, nargs=0, help="show the version and exit")
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")
    for module in pkgutil.iter_modules(commands.__path__):
        importlib.import_module(f"{commands.__name__}.{module.name}").register(subparsers)
    args = parser.parse_args()
    try:
        status = args.handler(args) or 0
        sys.stdout.flush()
        return status
    except BrokenPipeError:
        # The reader has gone, as with `| head`. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except (InputError, OperationError, OSError) as error:
        print(f"amasker-vehicle: {error}", file=sys.stderr)
        return 2 if isinstance(error, InputError) else 1
    except ModuleNotFoundError as error:  # an image for a head unit may leave the simulator's libraries out
        print(
            f"amasker-vehicle: this needs the library {error.name}, which is not installed", file=sys.stderr
        )
        return 1
    except KeyboardInterrupt:
        return 1
