"""Pairing points by their positions or their descriptors."""
