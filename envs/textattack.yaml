# TextAttack as a second engine. versions.txt pins these packages, but for transformers: TextAttack
# needs flair, which holds it below 5.
channels: [conda-forge]
dependencies:
  - python=3.15
  - pip
  - pip:
      - filelock
      - flair
      - nltk
      - pyarrow
      - pydantic
      - textattack
      - torch
      - transformers==4.57.6
