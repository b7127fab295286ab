"""Image ensembles: LOTOS and its rivals, and attacks on them."""
