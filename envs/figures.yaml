channels: [conda-forge]
dependencies:
  - python=3.14
  - pip
  - pip:
      - gymnasium==1.4.0
      - h5py==3.16.0
      - jinja2==3.1.6
      - lazy-loader==0.6
      - matplotlib==3.11.2
      - numpy==2.5.5
      - pandas==3.1.2
      - pillow==13.1.0
      - pydantic==2.14.4
      - rich==15.0.0
      - scipy==1.18.1
      - typer==0.37.1
