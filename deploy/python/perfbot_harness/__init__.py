"""Adapters that serve unmodified Python benchmarks to perfbot.

perfbot embeds this package, and runner/internal/harness/python.go starts it.
"""
