"""Where the server listens, which host names it answers to, and the Streamlit options that follow."""

import socket
from dataclasses import dataclass
from functools import cached_property
from urllib.parse import urlsplit

import psutil

DEFAULT_PORT = 8501
FALLBACK_PORT_COUNT = 100
# Always printed in this spelling: a browser stores samples separately for "localhost".
LOOPBACK = "127.0.0.1"
ALL_INTERFACES = "0.0.0.0"


@dataclass(frozen=True)
class ServerAddress:
    host: str
    port: int
    public_url: str | None = None

    @property
    def url(self) -> str:
        """The URL to open on this machine."""
        if self.public_url:
            return self.public_url
        host = LOOPBACK if self.listens_everywhere else self.host
        return f"http://{_bracket_ipv6(host)}:{self.port}"

    @property
    def listens_everywhere(self) -> bool:
        return self.host in (ALL_INTERFACES, "::")

    @property
    def is_shared(self) -> bool:
        return self.listens_everywhere and not self.public_url

    @cached_property
    def network_addresses(self) -> list[str]:
        """This machine's IPv4 addresses on the networks that it has joined."""
        active_names = {name for name, status in psutil.net_if_stats().items() if status.isup}
        return [
            entry.address
            for name, entries in psutil.net_if_addrs().items()
            if name in active_names
            for entry in entries
            if entry.family == socket.AF_INET and not entry.address.startswith("127.")
        ]

    def build_streamlit_config(self) -> dict[str, object]:
        config: dict[str, object] = {"server.address": self.host, "server.port": self.port}
        # Without a host check, a web page could point its own name at this machine and use the app.
        if extra_hosts := self._list_extra_hosts():
            config["server.allowedHosts"] = [LOOPBACK, "localhost", *extra_hosts]
        if self.public_url:
            url = urlsplit(self.public_url)
            config["server.baseUrlPath"] = url.path.strip("/")
            config["server.corsAllowedOrigins"] = [f"{url.scheme}://{url.netloc}"]
            # A cross-site iframe sends only this type of cookie, which browsers accept only from these URLs.
            if url.scheme == "https" or _is_loopback_name(url.hostname or ""):
                config["server.xsrfCookieSameSite"] = "none"
                config["server.xsrfCookiePartitioned"] = True
        return config

    def _list_extra_hosts(self) -> list[str]:
        if self.public_url:
            # Browsers send an international name in its ASCII form.
            return [(urlsplit(self.public_url).hostname or "").encode("idna").decode()]
        if self.is_shared:
            machine_name = socket.gethostname().lower()
            return [*self.network_addresses, machine_name, f"{machine_name.removesuffix('.local')}.local"]
        return [] if self.host == LOOPBACK else [self.host.lower()]


def find_free_port(host: str, requested_port: int | None) -> int:
    """`requested_port`, or if that is None the first free port from the default."""
    ports = [requested_port] if requested_port else range(DEFAULT_PORT, DEFAULT_PORT + FALLBACK_PORT_COUNT)
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    for port in ports:
        try:
            with socket.create_server((host, port), family=family):
                return port
        except OSError as error:
            cause = error.strerror
    raise OSError(f"cannot listen on {host}, port {ports[0]}: {cause}")


def _is_loopback_name(host: str) -> bool:
    return host in ("localhost", "::1") or host.endswith(".localhost") or host.startswith("127.")


def _bracket_ipv6(host: str) -> str:
    return f"[{host}]" if ":" in host else host
