"""The Ultimate stages."""
