"""The cases of compare_bindings.py.

Each via_* module is one way to reach the driver. It offers an operation of
catalog.OPERATIONS by defining that operation's function, which returns a Block.
"""
