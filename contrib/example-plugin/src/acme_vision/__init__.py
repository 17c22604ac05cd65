"""A plugin for Snellen. Keep this file light: it is imported whenever plugins are listed."""
