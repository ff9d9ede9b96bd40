import pytest


@pytest.fixture
def camera_log(scratch_home):
    """Gives what has been done to the software camera so far."""
    (file := scratch_home / "camera.log").touch()
    return lambda: file.read_text().split()
