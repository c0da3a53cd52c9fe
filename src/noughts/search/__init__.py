"""Looking ahead: `Evaluator`, the tree search that asks one, and the exact solvers."""
