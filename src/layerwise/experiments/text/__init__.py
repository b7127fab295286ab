"""Text classifiers: their defences, and word attacks on them."""
