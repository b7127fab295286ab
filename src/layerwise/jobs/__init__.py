"""Naming, storing, launching and scheduling runs. It knows nothing of any one experiment."""
