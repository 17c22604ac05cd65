"""A detector on the user's own frames, where nothing is simulated: against true points, and over bursts."""
