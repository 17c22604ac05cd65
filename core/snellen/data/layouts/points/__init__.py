"""True points in a table beside the images."""
