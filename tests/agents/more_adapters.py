"""The conformance entries of the other adapters."""

ADAPTERS = []
