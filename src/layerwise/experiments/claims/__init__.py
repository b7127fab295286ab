"""The claims that a study's numbers decide."""
