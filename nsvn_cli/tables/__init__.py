"""Tables: what their columns mean, and the matrix that a model sees."""
