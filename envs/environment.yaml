# All that a job needs, for `--sdm conda`, or as the one environment to install trigamma into.
name: trigamma
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - pip
  - pip:
      - Jinja2==3.1.6
      - matplotlib==3.11.2
      - numpy==2.4.6
      - onnx==1.24.0
      - onnxruntime==1.32.0
      - openpyxl==3.1.5
      - pandas==3.1.2
      - pillow==13.1.0
      - psutil==7.2.2
      - pyarrow==27.0.0
      - pydantic==2.14.4
      - python-docx==1.2.0
      - PyYAML==6.0.5
      - safetensors==0.8.0
      - scikit-learn==1.9.1
      - scipy==1.17.1
      - snakemake==9.27.2
      - timm==1.1.0
      - torch==2.14.1
      - torchvision==0.29.1
      - transformers==5.27.1
      - typer==0.36.0
      - weasyprint==70.0
