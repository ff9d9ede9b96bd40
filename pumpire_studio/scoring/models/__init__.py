"""The models that can be run by name.

All but `process` is also loaded in a model's own interpreter, so it keeps to numpy and to Python 3.9.
"""
