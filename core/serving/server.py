"""The HTTP server. It has no passwords, so it keeps to loopback unless told otherwise, and refuses browsers' pages."""

import json
import os
import socket
import threading
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from ipaddress import ip_address
from socketserver import ThreadingTCPServer
from typing import Any
from urllib.parse import urlsplit

import cv2

from scenewright.core.errors import InputError
from scenewright.core.serving.protocol import MAX_BODY_BYTES, SCENE_INFO, Busy, TooLarge, packed, parsed_request
from scenewright.core.serving.simulator import Simulator

MAX_CONNECTIONS = 64
_IDLE_S = 30
_JSON = "application/json"
_METHODS = {"/scene": "GET", "/render": "POST"}


class Server(ThreadingTCPServer):
    """`queue` requests may wait while one is drawn. Port 0 takes any that is free."""

    allow_reuse_address = os.name == "posix"  # on Windows it would let two servers share a port
    daemon_threads = True
    request_queue_size = MAX_CONNECTIONS

    def __init__(self, simulator: Simulator, host: str, port: int, queue: int) -> None:
        self.simulator, self.names = simulator, {"localhost", host.lower(), socket.gethostname().lower()}
        self.places = threading.BoundedSemaphore(queue + 1)
        self._connections = threading.BoundedSemaphore(MAX_CONNECTIONS)
        self.answered = 0
        self.address_family = socket.AF_INET6 if ":" in host else socket.AF_INET
        try:
            super().__init__((host, port), _Handler)
        except (OSError, OverflowError, UnicodeError) as error:
            raise InputError(f"cannot listen on {host} port {port}: {error}") from None

    @property
    def url(self) -> str:
        host, port = self.socket.getsockname()[:2]
        return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"

    @property
    def is_local(self) -> bool:
        return ip_address(self.socket.getsockname()[0]).is_loopback

    def verify_request(self, request: Any, client_address: Any) -> bool:
        if not (admitted := self._connections.acquire(blocking=False)):
            body = json.dumps({"error": f"over the limit of {MAX_CONNECTIONS} connections"})
            head = f"HTTP/1.1 503 Service Unavailable\r\nConnection: close\r\nContent-Length: {len(body)}"
            with suppress(ConnectionError):  # this is the listener's thread, which must outlive a client that left
                request.sendall(f"{head}\r\n\r\n{body}".encode())
        return admitted

    def finish_request(self, request: Any, client_address: Any) -> None:
        try:
            super().finish_request(request, client_address)
        except ConnectionError:
            pass  # the client left without its answer
        finally:
            self._connections.release()


class _Handler(BaseHTTPRequestHandler):
    server: Server
    protocol_version, timeout, disable_nagle_algorithm = "HTTP/1.1", _IDLE_S, True

    def do_GET(self) -> None:
        if self._is_allowed():
            self._reply(HTTPStatus.OK, SCENE_INFO.dump_json(self.server.simulator.info), _JSON)

    def do_POST(self) -> None:
        if not self._is_allowed():
            return
        if not (length := self.headers.get("Content-Length", "")).isdecimal():
            self.send_error(HTTPStatus.LENGTH_REQUIRED, "the request needs a Content-Length")
            return
        try:
            if len(length) > 9 or int(length) > MAX_BODY_BYTES:
                raise TooLarge(f"the body is over the limit of {MAX_BODY_BYTES:,} bytes")
            self._render(self.rfile.read(int(length)))
        except TooLarge as error:
            self.send_error(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, str(error))
        except InputError as error:
            self.send_error(HTTPStatus.BAD_REQUEST, str(error))
        except Busy as error:
            self.send_error(HTTPStatus.SERVICE_UNAVAILABLE, str(error))
        except (ValueError, RuntimeError, MemoryError, cv2.error) as error:
            self.send_error(HTTPStatus.INTERNAL_SERVER_ERROR, f"the picture could not be drawn ({error!r})")

    def _render(self, body: bytes) -> None:
        request = parsed_request(body)
        views = self.server.simulator.views_for(request)
        if request.format == "png" and len(views) > 1:
            raise InputError("a rig's pictures come as npz; png holds one")
        if not self.server.places.acquire(blocking=False):
            raise Busy("the queue is full; ask again shortly")
        try:  # the place is held until the reply has gone, which bounds the memory that slow readers can tie up
            observations = self.server.simulator.observe(views)
            self.server.answered += 1
            if request.format == "png":
                png = cv2.imencode(".png", next(iter(observations.values())).rgb[..., ::-1])[1]
                self._reply(HTTPStatus.OK, png.tobytes(), "image/png")
            else:
                self._reply(HTTPStatus.OK, packed(observations), "application/octet-stream")
        finally:
            self.server.places.release()

    def _is_allowed(self) -> bool:
        """Browsers say which page is asking. A page that has rebound its own name to this address shows in Host."""
        method = _METHODS.get(self.path.partition("?")[0])
        if "Origin" in self.headers or self.headers.get("Sec-Fetch-Site", "none") != "none":
            self.send_error(HTTPStatus.FORBIDDEN, "requests from web pages are refused")
        elif not _is_own(self.headers.get("Host", ""), self.server.names):
            self.send_error(HTTPStatus.FORBIDDEN, "the Host must be an IP address, localhost or the name served on")
        elif not method:
            self.send_error(HTTPStatus.NOT_FOUND, "there are GET /scene and POST /render")
        elif method != self.command:
            self.send_error(HTTPStatus.METHOD_NOT_ALLOWED, f"use {method}")
        else:
            return True
        return False

    def send_error(self, code: int, message: str | None = None, explain: str | None = None) -> None:
        self.close_connection = True  # the body may be unread
        self._reply(code, json.dumps({"error": message or HTTPStatus(code).phrase}).encode(), _JSON)

    def _reply(self, status: int, body: bytes, kind: str) -> None:
        self.send_response(status)
        headers = {"Content-Type": kind, "Content-Length": str(len(body)), "X-Content-Type-Options": "nosniff"}
        headers |= {"Cross-Origin-Resource-Policy": "same-origin"}
        headers |= {"Retry-After": "1"} if status == HTTPStatus.SERVICE_UNAVAILABLE else {}
        headers |= {"Connection": "close"} if self.close_connection else {}
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *arguments: Any) -> None:
        """A line for each request would drown the terminal."""


def _is_own(host: str, names: set[str]) -> bool:
    try:
        name = urlsplit(f"//{host}").hostname or ""
        return name in names or bool(ip_address(name))
    except ValueError:
        return False
