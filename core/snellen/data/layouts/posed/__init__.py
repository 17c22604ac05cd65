"""Layouts of images whose cameras are known."""
