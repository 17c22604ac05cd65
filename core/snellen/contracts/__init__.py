"""Protocols, traits, frozen values and the result records: what every other layer agrees on."""
