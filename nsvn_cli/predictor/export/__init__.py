"""A model for other runtimes. Every target is written from one lowered `Program`."""
