"""Chooses the proxy for a request, from the usual variables."""

from urllib.request import getproxies, proxy_bypass

import httpx

_THIS_MACHINE = ("localhost", "127.0.0.1", "::1")


def proxy_for(url: httpx.URL) -> str | None:
    """The proxy's URL, or None to connect directly.

    httpx would set up every proxy that the variables name, so one that it cannot use would stop all requests.
    """
    proxies = getproxies()
    proxy = proxies.get(url.scheme) or proxies.get("all")
    if not proxy or url.host in _THIS_MACHINE or proxy_bypass(url.netloc.decode()):
        return None
    scheme, _, address = proxy.rpartition("://")
    if scheme == "socks":  # Desktops write it so, and mean version 5.
        scheme = "socks5"
    return f"{scheme or 'http'}://{address}"
