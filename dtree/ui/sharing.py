"""The QR code of "Copy link", and the host name under which other devices reach this server."""

from dataclasses import dataclass
from functools import cache
from urllib.parse import urlsplit

import streamlit as st
from markupsafe import Markup
lazy import segno

from dtree.ui.server.addresses import LOOPBACK, ServerAddress

MAX_QR_CHARACTERS = 800  # about 100 modules a side, which a phone still resolves on a projector
MAX_QR_CAPACITY = 2953  # in bytes, of the largest QR code


@dataclass(frozen=True)
class QrCode:
    svg: Markup  # empty if even the link without its fragment is too long
    host: str
    omits_drawing: bool
    is_loopback: bool


@cache
def get_network_host() -> str | None:
    """This machine's address on the local network, if the server listens there."""
    address = ServerAddress(st.get_option("server.address") or LOOPBACK, st.get_option("server.port"))
    return next(iter(address.network_addresses), None) if address.listens_everywhere else None


def create_qr_code(link: str) -> QrCode | None:
    if not link:
        return None
    omits_drawing = len(link) > MAX_QR_CHARACTERS
    if omits_drawing:
        link = link.partition("#")[0]
    svg = ""
    if len(link.encode()) <= MAX_QR_CAPACITY:
        svg = segno.make_qr(link, error="L").svg_inline(omitsize=True, light="#fff")
    url = urlsplit(link)
    return QrCode(Markup(svg), url.netloc, omits_drawing, url.hostname in (LOOPBACK, "localhost", "::1"))
