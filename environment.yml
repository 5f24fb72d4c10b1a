# From this folder: conda env create -f environment.yml
name: likelihood-course
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11
  - anywidget>=0.11
  - beautifulsoup4>=4.12
  - ipywidgets>=8.1
  - jupyterlab>=4.4
  - matplotlib-base>=3.10
  - numpy>=2.0
  - pandas>=2.2
  - pillow>=11
  - pooch>=1.8
  - python-calamine>=0.4
  - scipy>=1.15
  - tqdm>=4.66
  - pip
  - pip:
      - --editable .
