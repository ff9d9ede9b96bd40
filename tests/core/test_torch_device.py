import pytest

from pumpire_studio.core.errors import PumpireError
from pumpire_studio.core.torch_device import choose_device, explaining_gpu_failure

torch = pytest.importorskip("torch")


def test_a_gpu_is_used_unless_another_device_is_asked_for(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.delenv("PUMPIRE_DEVICE", raising=False)
    assert choose_device() == "cuda"
    monkeypatch.setenv("PUMPIRE_DEVICE", " CPU")
    assert (choose_device(), choose_device("cuda:1")) == ("cpu", "cuda:1")
    with pytest.raises(PumpireError, match="'gpu' is not a device"):
        choose_device("gpu")


@pytest.mark.parametrize(
    ("error", "cause"),
    [
        (torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2 GiB"), "ran out of memory"),
        (RuntimeError("MPS backend out of memory (MPS allocated: 9 GB)"), "ran out of memory"),
        (RuntimeError("CUDA error: no kernel image is available\nCompile with"), r"no kernel image is available\)"),
        (NotImplementedError("The operator is not implemented for the MPS device"), "not implemented"),
    ],
)
def test_a_failing_gpu_names_its_cause_and_the_way_to_the_processor(error, cause):
    with pytest.raises(PumpireError, match=f"Net .*{cause}.*PUMPIRE_DEVICE=cpu"), explaining_gpu_failure("Net", "cuda"):
        raise error
    with pytest.raises(type(error)), explaining_gpu_failure("Net", "cpu"):
        raise error
