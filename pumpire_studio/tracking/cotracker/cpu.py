"""Swaps layers for ones that compute the same thing, more quickly on a processor."""

import torch
from torch import nn


class _OneDnnLinear(nn.Module):
    """Quicker than torch's usual matrix product, MKL's, on AMD processors with AVX-512."""

    def __init__(self, layer: nn.Linear) -> None:
        super().__init__()
        self._weight, self._bias = layer.weight.detach().to_mkldnn(), layer.bias.detach().to_mkldnn()

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        return nn.functional.linear(features.to_mkldnn(), self._weight, self._bias).to_dense()


def tune_for_cpu(network: nn.Module) -> None:
    wide = torch.backends.mkldnn.is_available() and torch.backends.cpu.get_cpu_capability() == "AVX512"
    for name, layer in list(network.named_modules(remove_duplicate=False)):
        if isinstance(layer, nn.InstanceNorm2d):
            # The same with one group a channel, but it keeps channels last, where convolutions want them.
            network.set_submodule(name, nn.GroupNorm(layer.num_features, layer.num_features, layer.eps, affine=False))
        elif isinstance(layer, nn.Linear) and wide:
            network.set_submodule(name, _OneDnnLinear(layer))
    network.fnet.to(memory_format=torch.channels_last)
