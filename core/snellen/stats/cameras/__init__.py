"""A camera's geometry, blur and noise."""
