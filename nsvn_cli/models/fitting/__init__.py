"""From rows and a recipe to a network: the paper's method in `paper`, ours in `default`."""
