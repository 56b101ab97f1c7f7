include: "adversarial_inputs.smk"


rule select_seeds:
    """Choose correctly classified, class-balanced seeds."""
    input:
        test=split_table("test"),
        predictions=rules.predict_clean.output.table,
        gate=checks,
    output:
        table=at(layout.SEEDS),
    log:
        log_of(layout.SEEDS),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(2000),
        runtime=minutes(10),
    params:
        job=job,
        source=SOURCE,
    script:
        "../scripts/run_step.py"


rule train_generator:
    """Train an attack's generator on images that are not its seeds."""
    input:
        unpack(delivered_model),
        unpack(generator_data),
        gate=checks,
    output:
        table=at(layout.GENERATOR_LOG),
        learned=at(layout.GENERATOR_WEIGHTS),
    log:
        log_of(layout.GENERATOR_LOG),
    conda:
        ENVIRONMENT
    threads: THREADS
    resources:
        mem_mb=memory(4000),
        runtime=minutes(240),
    params:
        job=job,
        source=SOURCE,
    script:
        "../scripts/run_step.py"


rule craft_pairs:
    """Make and judge the <original, attack> pairs of one attack."""
    input:
        unpack(delivered_model),
        unpack(learning_of(layout.GENERATOR_LOG, layout.GENERATOR_WEIGHTS, ("learning", "learned"))),
        test=split_table("test"),
        seeds=rules.select_seeds.output.table,
        gate=checks,
    output:
        table=at(layout.PAIRS),
    log:
        log_of(layout.PAIRS),
    conda:
        ENVIRONMENT
    threads: THREADS
    resources:
        mem_mb=memory(4000),
        runtime=minutes(240),
    params:
        job=job,
        source=SOURCE,
    script:
        "../scripts/run_step.py"
