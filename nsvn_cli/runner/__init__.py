"""From an experiment file to jobs to a results folder."""
