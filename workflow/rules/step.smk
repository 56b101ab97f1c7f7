rule step:
    """What the rules share. Each runs the module of trigamma.steps that its job names."""
    log:
        log_of("step"),
    priority: longest_first
    conda:
        ENVIRONMENT
    threads: plan.config.threads
    resources:
        **requests(),
    params:
        job=job,
        python=PYTHON,
        script=SCRIPT,
        source=SOURCE,
    # `script:` would import Snakemake for each job, which takes longer than many jobs do.
    shell:
        "{params.python:q} {params.script:q} {params.source:q} {log:q} {threads} <<< {params.job:q}"
