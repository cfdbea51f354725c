name: minimax-series
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.13
  - make
  - pip
  - pip:
      # The same pinned versions as the pip route.
      - -c requirements.lock
      - -e .[lab,contest]
