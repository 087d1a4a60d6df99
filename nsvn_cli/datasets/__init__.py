"""The datasets known by name: their catalogue, their download and their cache."""
