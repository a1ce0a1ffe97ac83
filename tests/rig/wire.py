"""HTTP over a bare socket, for requests that no client library would send."""

import http.client
import socket
import struct

import httpx


def connect(site, receive_buffer_bytes=None):
    link = socket.socket()
    if receive_buffer_bytes:
        link.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, receive_buffer_bytes)
    link.settimeout(60)
    host, _, port = site.address.partition(":")
    link.connect((host, int(port)))
    return link


def head_of(request, **changed):
    """The line and headers of an httpx request. A header that is changed to None is left out."""
    changed = {name.replace("_", "-"): value for name, value in changed.items()}
    headers = dict(request.headers) | changed
    lines = [f"{name}: {value}" for name, value in headers.items() if value is not None]
    start = f"{request.method} {request.url.raw_path.decode()} HTTP/1.1"
    return "\r\n".join([start, *lines, "", ""]).encode()


def reply_on(link):
    reply = http.client.HTTPResponse(link)
    reply.begin()
    return httpx.Response(reply.status, headers=reply.getheaders(), content=reply.read())


def send(site, data):
    """Sends this much and no more, then listens for the reply."""
    with connect(site) as link:
        link.sendall(data)
        link.shutdown(socket.SHUT_WR)
        return reply_on(link)


def reset(link):
    link.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    link.close()
