"""The catalogue, file readers, column encoding and splits."""
