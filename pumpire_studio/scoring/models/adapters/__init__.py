"""One file for each model of the catalogue. Each has `load(weights, device)`, giving its network and its function.

The network is then moved to the device, and the function is called without gradients.
"""
