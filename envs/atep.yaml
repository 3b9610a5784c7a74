channels: [conda-forge]
dependencies:
  - python=3.11
  - pip
  - pip:
      - h5py==3.16.0
      - imageio==2.39.0
      - imageio-ffmpeg==0.8.2
      - lazy-loader==0.6
      - llvmlite==0.50.0
      - numba==0.68.1
      - numpy==2.4.6
      - opencv-python-headless==5.1.0.95
      - pandas==3.1.2
      - pillow==13.1.0
      - pydantic==2.14.4
      - rich==15.0.0
      - typer==0.36.0
