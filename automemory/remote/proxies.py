"""Chooses the proxy for a request, from the usual variables."""

import os
from urllib.request import getproxies, proxy_bypass

import httpx

_THIS_MACHINE = ("localhost", "127.0.0.1", "::1")
_VARIABLES = ("all_proxy", "http_proxy", "https_proxy")


def proxy_for(url: httpx.URL) -> str | None:
    """The proxy's URL, or None to connect directly.

    httpx would set up every proxy that the variables name, so one that it cannot use would stop all requests.
    """
    proxies = getproxies()
    proxy = proxies.get(url.scheme) or proxies.get("all")
    if not proxy or url.host in _THIS_MACHINE or proxy_bypass(url.netloc.decode()):
        return None
    if "://" not in proxy:
        return f"http://{proxy}"
    return _respelt(proxy)


def respell_proxy_variables() -> None:
    """Call this before another library makes a client of httpx, which would fail on `socks://`."""
    for name, value in list(os.environ.items()):
        if name.lower() in _VARIABLES:
            os.environ[name] = _respelt(value)


def _respelt(proxy: str) -> str:
    """Desktops write `socks://`, and mean version 5."""
    scheme, _, address = proxy.partition("://")
    return f"socks5://{address}" if scheme == "socks" else proxy
