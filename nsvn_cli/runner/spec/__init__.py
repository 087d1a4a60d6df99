"""What an experiment asks for: from its file to a checked plan of jobs."""
