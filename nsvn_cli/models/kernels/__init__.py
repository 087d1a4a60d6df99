"""Similarities K(x, s) of a row and a support."""
