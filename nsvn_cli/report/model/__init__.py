"""A model and its scores, as text or as a page."""
