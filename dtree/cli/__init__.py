"""The `dtree` command. Each command's heavy imports are lazy, so that `--help` is instant."""

import argparse
import io
import os
import sys

from dtree.cli import fit, predict, read, rebuild, serve

_COMMANDS = {
    "read": (read, "read the digits in images"),
    "fit": (fit, "fit a tree on a table"),
    "predict": (predict, "add the predictions of a saved tree to a table"),
    "rebuild": (rebuild, "train the digit trees again (takes minutes)"),
}


def main(arguments: list[str] | None = None) -> int:
    options = _build_parser().parse_args(arguments)
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):  # a file name or QR code may not fit the console's encoding
            stream.reconfigure(errors="backslashreplace")
    try:
        return int(options.run(options))
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # as under `dtree read ... | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1


def _build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="dtree", description="Watch one decision tree read handwriting. With no command, start the app."
    )
    serve.add_arguments(parser)
    parser.set_defaults(run=serve.run)
    commands = parser.add_subparsers(title="commands")
    for name, (module, help_text) in _COMMANDS.items():
        command_parser = commands.add_parser(name, help=help_text)
        module.add_arguments(command_parser)
        command_parser.set_defaults(run=module.run)
    return parser
