"""The report: one page that works offline, computed from the results of a run."""
