# Summaries, notebooks and the report; no torch. versions.txt pins these packages.
channels: [conda-forge]
dependencies:
  - python=3.15
  - pip
  - pip:
      - filelock
      - ipykernel
      - jinja2
      - matplotlib
      - numpy
      - pandas
      - papermill
      - pyarrow
      - pydantic
      - pyyaml
      - scipy
      - seaborn
      - tqdm
