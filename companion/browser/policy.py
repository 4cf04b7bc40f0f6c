"""Which servers the browser may reach. Plain functions, so that they can be tested with no network."""

import ipaddress
import re
import socket
from collections.abc import Callable, Iterable
from urllib.parse import urlsplit

import idna

from companion.errors import BrowserError, InputError

HOME = "http://home.localhost/"
"""The offline site."""
FOLDER = "http://site.localhost/"
"""A script's own folder. The proxy answers for both, so neither has a port that another program could use."""

Server = tuple[str, int]
Address = ipaddress.IPv4Address | ipaddress.IPv6Address
Resolver = Callable[[str], Iterable[str]]
_PORTS = {"http": 80, "https": 443}
_NAT64 = ipaddress.ip_network("64:ff9b::/96")
_STAND_INS = ipaddress.ip_network("198.18.0.0/15")
"""Some VPNs answer every name with one of these, and carry the connection to the real host."""


class RefusedError(BrowserError):
    """The sandbox would not go there."""

    def __init__(self, message: str, site: str = "") -> None:
        super().__init__(message)
        self.site = site
        """What the user would have to allow, if that is all that it takes."""


def server_of(url: str) -> Server:
    try:
        parts = urlsplit(url)
        if parts.scheme not in _PORTS:
            raise RefusedError(f"{url[:200]}: only http and https addresses can be opened.")
        if not parts.hostname or set(parts.netloc) & set(" \\*"):
            raise ValueError("it needs a host name, with no wildcard")
        return _in_ascii(parts.hostname), parts.port or _PORTS[parts.scheme]
    except ValueError as error:
        raise InputError(f"{url[:200]}: is not a web address: {error}.") from None


def _in_ascii(host: str) -> str:
    """As browsers do it, by UTS 46. Python's own codec turns ß into ss."""
    labels = idna.uts46_remap(host, std3_rules=False).rstrip(".").split(".")
    labels = [label if label.isascii() else f"xn--{label.encode('punycode').decode()}" for label in labels]
    if not all(0 < len(label) < 64 for label in labels):
        raise ValueError("a part of its host name is empty or too long")
    return ".".join(labels)


def servers_named(site: str) -> set[Server]:
    """`example.org` means both of its usual ports, and `https://example.org` just the one. Of its subdomains, only
    `www` is the same site."""
    site = site.strip()
    try:
        servers = {server_of(site)} if "://" in site else {server_of(f"{scheme}://{site}") for scheme in _PORTS}
    except RefusedError as error:
        raise InputError(str(error)) from None
    return {(name, port) for host, port in servers for name in _names_of(host)}


def _names_of(host: str) -> set[str]:
    bare = host.removeprefix("www.")
    is_domain = "." in bare and not re.fullmatch(r"[\d.]+|.*:.*", bare)
    return {bare, f"www.{bare}"} if is_domain else {host}


def is_same_site(url: str, other: str) -> bool:
    return url.startswith(("http://", "https://")) and server_of(url) in servers_named(site_name(other))


def site_name(url: str) -> str:
    """What to allow in order to open `url`."""
    host, port = server_of(url)
    host = f"[{host}]" if ":" in host else host
    return host if port in _PORTS.values() else f"{host}:{port}"


def whole_address(typed: str) -> str:
    """With the scheme that a person leaves out."""
    local = re.match(r"(?:[^/]+\.)?localhost\b|[\d.]+(?:[:/]|$)|\[", typed)
    return typed if "://" in typed else f"{'http' if local else 'https'}://{typed}"


def is_live(url: str) -> bool:
    """Whether a page comes from a server other than the sandbox's own."""
    return not url.startswith((HOME, FOLDER)) and url != "about:blank"


def is_public(address: Address) -> bool:
    if isinstance(address, ipaddress.IPv6Address):
        carried = ipaddress.IPv4Address(int(address) & 0xFFFFFFFF) if address in _NAT64 else None
        if inner := address.ipv4_mapped or address.sixtofour or carried:
            return is_public(inner)
        if address.is_site_local or address.is_reserved or address.teredo:
            return False
    return address.is_global and not address.is_multicast


def system_resolver(host: str) -> list[str]:
    return [str(entry[4][0]) for entry in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)]


def _servers(sites: Iterable[str]) -> set[Server]:
    return {server for site in sites for server in servers_named(site)}


class Policy:
    def __init__(
        self, allowed: Iterable[str] = (), resolve: Resolver = system_resolver, trusted: Iterable[str] = ()
    ) -> None:
        """`trusted` sites are a tester's own: they are allowed, and what is sent to them needs no approval."""
        self._resolve = resolve
        self.sealed = False
        """While true, not even an allowed site is reached."""
        self._trusted = _servers(trusted)
        self._added = set(self._trusted)
        self.allow(allowed)

    def allow(self, sites: Iterable[str]) -> None:
        """These sites, and no others but those that were added."""
        self._allowed = _servers(sites) | self._added

    def add(self, sites: Iterable[str]) -> None:
        self._added |= _servers(sites)
        self._allowed |= self._added

    def admits(self, server: Server) -> bool:
        return server in self._allowed and not self.sealed

    def needs_approval(self, url: str) -> bool:
        """Whether sending something to that address does."""
        try:
            return is_live(url) and server_of(url) not in self._trusted
        except (RefusedError, InputError):
            return True

    def check(self, url: str) -> None:
        if is_live(url) and not self.admits(server_of(url)):
            if self.sealed:
                raise RefusedError(f"Practice stays on sandbox pages, and {site_name(url)} is not one.")
            raise RefusedError(f"That site is not allowed: {site_name(url)}.", site_name(url))

    def addresses(self, server: Server) -> list[str]:
        """Where to connect. The name is resolved once, here, so it cannot lead elsewhere afterwards."""
        host, port = server
        if not self.admits(server):
            raise RefusedError(f"That site is not allowed: {host}:{port}.")
        if host == "localhost":
            return ["127.0.0.1", "::1"]
        found = [ipaddress.ip_address(address.partition("%")[0]) for address in self._resolve(host)]
        usable = [
            str(address)
            for address in found
            if is_public(address) or address in _STAND_INS or (str(address), port) in self._allowed
        ]
        if not usable:
            raise RefusedError(f"{host} leads to the private address {found[0]}, which is not allowed.")
        return usable
