"""The real CoTracker3 network with seeded random weights, and a stand-in for the hub that serves them."""

import threading
from contextlib import contextmanager
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest


@cache
def stock_predictor():
    torch = pytest.importorskip("torch")
    predictor_class = pytest.importorskip("cotracker.predictor").CoTrackerPredictor
    torch.manual_seed(7)
    predictor = predictor_class(checkpoint=None)
    # Untrained, the network hardly looks at the image, hardly moves a point and is sure of nothing,
    # so nearly any port of it would agree with it.
    with torch.no_grad():
        predictor.model.corr_mlp.fc1.weight *= 10
        predictor.model.updateformer.flow_head.weight *= 3
        predictor.model.updateformer.vis_conf_head.weight *= 30
        predictor.model.updateformer.vis_conf_head.bias[0] = -1.9  # sees some points and not others
    return predictor


def save_weights(path, wrapped=False):
    state = stock_predictor().model.state_dict()
    pytest.importorskip("torch").save({"model": state} if wrapped else state, path)
    return path


@contextmanager
def local_hub(monkeypatch, body, status=200, length=None):
    """Yields the paths that were asked for."""
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_response(status)
            self.send_header("Content-Length", str(length or len(body)))
            self.end_headers()
            self.wfile.write(body)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield asked
        finally:
            server.shutdown()
