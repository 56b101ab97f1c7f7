include: "coverage_inputs.smk"


rule measure_coverage:
    """Parse the model, and measure what the test set covers."""
    input:
        unpack(delivered_model),
        unpack(if_planned(train=split_table("train"))),
        test=split_table("test"),
    output:
        table=at(layout.LAYERS),
        covered=at(layout.COVERED),
    log:
        log_of(layout.LAYERS),
    conda:
        ENVIRONMENT
    threads: THREADS
    resources:
        mem_mb=memory(4000),
        runtime=minutes(240),
        gpu=gpus,
    params:
        job=job,
        source=SOURCE,
    script:
        "../scripts/run_step.py"


rule generate_mutants:
    """Search for mutants of test images that add coverage."""
    input:
        unpack(delivered_model),
        unpack(if_planned(predictions=at(layout.PREDICTIONS), train=split_table("train"))),
        test=split_table("test"),
        covered=rules.measure_coverage.output.covered,
    output:
        table=at(layout.MUTANTS),
        trials=at(layout.TRIALS),
    log:
        log_of(layout.MUTANTS),
    conda:
        ENVIRONMENT
    threads: THREADS
    resources:
        mem_mb=memory(4000),
        runtime=minutes(240),
        gpu=gpus,
    params:
        job=job,
        source=SOURCE,
    script:
        "../scripts/run_step.py"


rule generate_unguided_mutants:
    """Make as many mutants without guidance, as a control."""
    input:
        unpack(delivered_model),
        unpack(if_planned(predictions=at(layout.PREDICTIONS), train=split_table("train"))),
        test=split_table("test"),
        covered=rules.measure_coverage.output.covered,
        guided=rules.generate_mutants.output.table,
    output:
        table=at(layout.CONTROL_MUTANTS),
        trials=at(layout.CONTROL_TRIALS),
    log:
        log_of(layout.CONTROL_MUTANTS),
    conda:
        ENVIRONMENT
    threads: THREADS
    resources:
        mem_mb=memory(4000),
        runtime=minutes(240),
        gpu=gpus,
    params:
        job=job,
        source=SOURCE,
    script:
        "../scripts/run_step.py"


rule enlarge_test_set:
    """Measure coverage again with the mutants, and export the enlarged set."""
    input:
        unpack(delivered_model),
        unpack(if_planned(predictions=at(layout.PREDICTIONS))),
        test=split_table("test"),
        covered=rules.measure_coverage.output.covered,
        guided=rules.generate_mutants.output.table,
        unguided=rules.generate_unguided_mutants.output.table,
    output:
        table=at(layout.COVERAGE),
        enlarged=at(layout.ENLARGED),
    log:
        log_of(layout.COVERAGE),
    conda:
        ENVIRONMENT
    threads: THREADS
    resources:
        mem_mb=memory(4000),
        runtime=minutes(240),
        gpu=gpus,
    params:
        job=job,
        source=SOURCE,
    script:
        "../scripts/run_step.py"
