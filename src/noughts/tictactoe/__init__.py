"""Tic-tac-toe, where every agent is a table and every grade is exact."""
