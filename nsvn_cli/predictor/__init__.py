"""A fitted network with its column encoding: training from a file, saving, exporting."""
