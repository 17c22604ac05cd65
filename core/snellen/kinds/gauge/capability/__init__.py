"""The gauge study of the user's own parts: its table, its analysis of variance and its figures."""
