"""The names under which a server on this machine can be reached."""

import ipaddress
import socket

import psutil

EVERY_ADDRESS = ("0.0.0.0", "::", "*")
VIRTUAL = ("docker", "br-", "virbr", "vmnet", "vboxnet", "vEthernet", "utun", "bridge")


def names_for(host: str) -> list[str]:
    """The host names that reach this server. The first is the one to put in links."""
    if host not in EVERY_ADDRESS:
        return [f"[{host}]" if ":" in host else host]
    name = socket.gethostname().lower()
    return [*_local_addresses(), name, f"{name}.local"]


def _local_addresses() -> list[str]:
    """IPv4 addresses, those of real network cards before containers' and loopback."""
    up = {name for name, stats in psutil.net_if_stats().items() if stats.isup}
    found = [
        (name, ipaddress.ip_address(entry.address))
        for name, entries in psutil.net_if_addrs().items()
        for entry in entries
        if name in up and entry.family == socket.AF_INET
    ]
    found.sort(key=lambda f: (f[1].is_loopback, f[1].is_link_local, f[0].startswith(VIRTUAL)))
    return [str(address) for _, address in found]
