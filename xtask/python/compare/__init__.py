"""A release build against transformers, on random input."""
