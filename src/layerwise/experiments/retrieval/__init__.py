"""Retrievers under corpus poisoning."""
