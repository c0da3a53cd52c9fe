"""Readers and writers of the files that other programs use."""
