"""The packaged experiment files."""
