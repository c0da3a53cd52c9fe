"""The part of the Python API that is for studies: training, and results as tables and figures."""

from noughts.notebook.study import compare, curves, plot, results
from noughts.notebook.training import train

__all__ = ["compare", "curves", "plot", "results", "train"]
