"""Runs jobs in worker processes, so that no plugin can stop or corrupt a run."""
