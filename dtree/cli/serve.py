"""`dtree`: run the app."""

import argparse
import sys
from urllib.parse import urlsplit

lazy from dtree.ui.server import addresses, launcher


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--port",
        type=_parse_port,
        metavar="N",
        help="the port to listen on (default: the first free from 8501)",
    )
    parser.add_argument("--no-browser", action="store_true", help="do not open a browser")
    listening = parser.add_mutually_exclusive_group()
    listening.add_argument(
        "--share", action="store_true", help="let anyone on the local network open the app"
    )
    listening.add_argument("--host", metavar="ADDRESS", help="the address to listen on (default: 127.0.0.1)")
    parser.add_argument(
        "--public-url",
        type=_parse_public_url,
        metavar="URL",
        help="the URL that users open behind a proxy: it sets the allowed host, base path and cookies",
    )


def run(options: argparse.Namespace) -> int:
    host = addresses.ALL_INTERFACES if options.share else options.host or addresses.LOOPBACK
    try:
        launcher.serve(host, options.port, options.public_url, open_browser=not options.no_browser)
    except OSError as error:
        print(f"dtree: {error}", file=sys.stderr)
        return 1
    return 0


def _parse_port(text: str) -> int:
    if not (text.isdecimal() and 0 < int(text) < 65536):
        raise argparse.ArgumentTypeError(f"{text!r} is not a number from 1 to 65535")
    return int(text)


def _parse_public_url(text: str) -> str:
    url = urlsplit(text)
    if url.scheme not in ("http", "https") or not url.hostname or "*" in url.hostname:
        raise argparse.ArgumentTypeError(f"{text!r} is not a URL such as https://example.org/dtree")
    if url.query or url.fragment or url.username:
        raise argparse.ArgumentTypeError(f"{text!r} must have no query, fragment or user name")
    return url.geturl()
