"""The way from the sandbox's proxy to a server: directly, or through the proxy that the system is set to use."""

import base64
import http.client
import ipaddress
import socket
import urllib.request
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from urllib.parse import SplitResult, unquote, urlsplit

from companion.browser.policy import Policy, Server, is_public
from companion.errors import BrowserError

_PATIENCE_SECONDS = 30


@dataclass(frozen=True)
class Upstream:
    connection: socket.socket
    is_proxy: bool = False
    """Then a request names its whole address, and carries `headers`."""
    headers: Mapping[str, str] = field(default_factory=dict)


def connect(policy: Policy, server: Server, tunnel: bool) -> Upstream:
    proxy = _system_proxy("https" if tunnel else "http", server[0])
    try:
        addresses = policy.addresses(server)
    except socket.gaierror:
        if not proxy:
            raise
        addresses = []  # in many companies only the proxy can look up outside names
    if not proxy or any(map(_is_nearby, addresses)):
        return Upstream(_directly(addresses, server[1]))
    if proxy.scheme != "http" or not proxy.hostname:
        raise BrowserError(f"The system's proxy is {proxy.scheme}://, and the browser can only use an http:// one.")
    login = base64.b64encode(unquote(f"{proxy.username}:{proxy.password or ''}").encode()).decode()
    headers = {"Proxy-Authorization": f"Basic {login}"} if proxy.username else {}
    client = http.client.HTTPConnection(proxy.hostname, proxy.port or 80, timeout=_PATIENCE_SECONDS)
    if tunnel:
        client.set_tunnel(*server, headers=headers)
    client.connect()
    return Upstream(client.sock, not tunnel, headers)


def _system_proxy(scheme: str, host: str) -> SplitResult | None:
    proxies = urllib.request.getproxies()
    if not (address := proxies.get(scheme) or proxies.get("all")) or urllib.request.proxy_bypass(host):
        return None
    return urlsplit(address if "://" in address else f"http://{address}")


def _is_nearby(address: str) -> bool:
    return not is_public(ipaddress.ip_address(address))


def _directly(addresses: list[str], port: int) -> socket.socket:
    for address in addresses[:-1]:
        with suppress(OSError):
            connection = socket.create_connection((address, port), 5)
            connection.settimeout(_PATIENCE_SECONDS)
            return connection
    return socket.create_connection((addresses[-1], port), _PATIENCE_SECONDS)
