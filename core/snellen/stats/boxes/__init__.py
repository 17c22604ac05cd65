"""Scoring boxes by the COCO protocol, with intervals for the value that a large set would give."""
