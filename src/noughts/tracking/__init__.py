"""Mirrors what the stages wrote into MLflow."""
