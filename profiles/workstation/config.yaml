# One machine without a GPU. Jobs wait while their requests exceed the memory below, so set it
# to what is free: `--resources mem_mb=60000`. A failed job does not stop the others.
resources: [mem_mb=16000]
keep-going: true
retries: 1
