"""Adapters for other libraries. Each imports its library, and this package imports none."""
