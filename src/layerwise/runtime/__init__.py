"""What every method needs: precision, batches that fit, progress, and resuming."""
