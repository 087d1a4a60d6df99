"""Kernels, losses, support choices, solvers and estimators."""
