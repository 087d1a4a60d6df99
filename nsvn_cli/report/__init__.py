"""From a results folder to statistics, tables and plots."""
