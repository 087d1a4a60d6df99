"""The dataset catalogue and the bundled copies."""
