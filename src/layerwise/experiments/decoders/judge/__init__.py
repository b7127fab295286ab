"""Language models that judge, grade or attack: local ones, or an endpoint."""
