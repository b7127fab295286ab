"""Chat models: latent adversarial training, attacks and grading."""
