"""A server on this machine stands in for the weights' makers."""

import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from pumpire_studio.core.errors import PumpireError
from pumpire_studio.privacy import weights
from pumpire_studio.privacy.weights import load_weights, set_up_faces, weights_path

WEIGHTS = b"the weights"


class Maker(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests += 1
        self.server.awake.wait()
        self.send_response(200)
        self.end_headers()
        self.wfile.write(self.server.content)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def maker(monkeypatch):
    with HTTPServer(("127.0.0.1", 0), Maker) as server:
        server.content, server.requests, server.awake = WEIGHTS, 0, threading.Event()
        server.awake.set()
        monkeypatch.setattr(weights, "URL", f"http://127.0.0.1:{server.server_port}/weights")
        monkeypatch.setattr(weights, "SHA256", hashlib.sha256(WEIGHTS).hexdigest())
        monkeypatch.setattr(weights, "_ANSWER_WITHIN_S", 30)
        monkeypatch.setenv("no_proxy", "*")
        monkeypatch.delenv("PUMPIRE_FACE_MODEL")
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.awake.set()
        server.shutdown()


def test_they_are_fetched_once_and_again_if_damaged(maker):
    assert (load_weights(), load_weights(), maker.requests) == (WEIGHTS, WEIGHTS, 1)
    weights_path().write_bytes(WEIGHTS[:4])
    assert (load_weights(), maker.requests) == (WEIGHTS, 2)


def test_a_download_that_differs_is_not_used(maker):
    maker.content = b"<html>Sign in to this network</html>"
    with pytest.raises(PumpireError, match="could not be downloaded"):
        load_weights()
    with pytest.raises(PumpireError, match="checksum differs"):
        set_up_faces()
    assert not weights_path().exists()


def test_a_network_that_does_not_answer_is_not_waited_for_twice(maker, monkeypatch):
    maker.awake.clear()
    maker.content = b""
    monkeypatch.setattr(weights, "_ANSWER_WITHIN_S", 0.05)
    with pytest.raises(PumpireError, match="setup-faces"):
        load_weights()
    maker.awake.set()
    monkeypatch.setattr(weights, "urlopen", lambda *_, **__: pytest.fail("it tried again"))
    with pytest.raises(PumpireError, match="setup-faces"):
        load_weights()


def test_a_file_takes_the_place_of_the_download(maker, tmp_path, monkeypatch):
    (tmp_path / "copy.onnx").write_bytes(WEIGHTS)
    set_up_faces(tmp_path / "copy.onnx")
    assert load_weights() == WEIGHTS
    (tmp_path / "other.onnx").write_bytes(b"other weights")
    monkeypatch.setenv("PUMPIRE_FACE_MODEL", str(tmp_path / "other.onnx"))
    with pytest.raises(PumpireError, match=r"other\.onnx is not the face detector"):
        load_weights()
    assert maker.requests == 0
