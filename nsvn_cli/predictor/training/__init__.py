"""From a dataset to a predictor that has been measured, and can describe itself."""
