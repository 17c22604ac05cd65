"""The Python API: each workflow joins the registry, the engine and the report."""
