import pytest


@pytest.fixture
def face_model(shared_data, monkeypatch):
    monkeypatch.setenv("PUMPIRE_FACE_MODEL", str(path := shared_data / "yunet/yunet_n_dynamic.onnx"))
    return path
