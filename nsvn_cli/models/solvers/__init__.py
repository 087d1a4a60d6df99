"""Minimising a loss: Newton's method for α and b, Adam for everything else."""
