"""Asks `scenewright serve` for pictures."""

import json
from http import HTTPStatus
from http.client import HTTPConnection, RemoteDisconnected
from urllib.parse import urlsplit

from scenewright.core.errors import InputError
from scenewright.core.serving.protocol import DEFAULT_HOST, DEFAULT_PORT, SCENE_INFO, Busy, Observation, unpacked
from scenewright.core.serving.sensors import Sensors


class Client(Sensors):
    """It keeps one connection, so each thread needs its own. A refusal is an `InputError`, and a full queue `Busy`."""

    def __init__(self, url: str = f"http://{DEFAULT_HOST}:{DEFAULT_PORT}", timeout_s: float = 120.0) -> None:
        self._url, self._connection = url, HTTPConnection(urlsplit(url).netloc or url, timeout=timeout_s)
        self.info = SCENE_INFO.validate_json(self._call("GET", "/scene"))

    def close(self) -> None:
        self._connection.close()

    def _ask(self, body: bytes) -> dict[str, Observation]:
        return unpacked(self._call("POST", "/render", body))

    def _call(self, method: str, path: str, body: bytes | None = None) -> bytes:
        try:
            status, reply = self._exchange(method, path, body)
        except (RemoteDisconnected, ConnectionResetError, BrokenPipeError):  # the server drops idle connections
            self._connection.close()
            status, reply = self._exchange(method, path, body)
        if status == HTTPStatus.OK:
            return reply
        try:
            cause = json.loads(reply)["error"]
        except (ValueError, KeyError, TypeError):
            cause = f"answers with status {status}, and is no Scenewright server"
        raise (Busy if status == HTTPStatus.SERVICE_UNAVAILABLE else InputError)(f"{self._url}: {cause}")

    def _exchange(self, method: str, path: str, body: bytes | None) -> tuple[int, bytes]:
        self._connection.request(method, path, body, {"Content-Type": "application/json"})
        response = self._connection.getresponse()
        return response.status, response.read()
