"""Finds plugins, without importing any of them into the calling process."""
