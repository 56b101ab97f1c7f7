# One machine with GPUs. Each job takes a free one for itself. For several: `--resources gpu=4`.
resources: [gpu=1]
keep-going: true
retries: 1
