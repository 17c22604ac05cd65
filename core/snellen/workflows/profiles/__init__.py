"""A camera's profile: reading it, and measuring it."""
