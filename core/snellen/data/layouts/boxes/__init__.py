"""Boxes on disk: truth as COCO, YOLO or Pascal VOC, and a detector's stored results."""
