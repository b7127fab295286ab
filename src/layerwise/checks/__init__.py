"""Whether a study will run here. The workflow makes the cheap checks; `layerwise doctor`, all."""
