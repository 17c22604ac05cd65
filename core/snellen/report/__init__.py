"""Turns results into the terminal summary, the HTML page and the CSV. It knows no study by name."""
