"""From a detector's calls, or its stored results, to boxes that are matched with the truth."""
