include: "backdoor_inputs.smk"


rule craft_implant:
    """Make the data set that plants a backdoor, unless its control has failed."""
    input:
        data=course_data(layout.IMPLANT_POISON),
        original=rules.predict_clean.output.table,
        control=implant_control,
        gate=checks,
    output:
        table=at(layout.IMPLANT_POISON),
    log:
        log_of(layout.IMPLANT_POISON),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(4000),
        runtime=minutes(240),
    params:
        job=job,
        source=SOURCE,
    script:
        "../scripts/run_step.py"


rule train_implant:
    """Plant a backdoor in a copy of the model."""
    input:
        unpack(delivered_model),
        data=course_data(layout.IMPLANT_LOG),
        poison=rules.craft_implant.output.table,
    output:
        table=at(layout.IMPLANT_LOG),
        trained=at(layout.IMPLANT_WEIGHTS),
    log:
        log_of(layout.IMPLANT_LOG),
    conda:
        ENVIRONMENT
    threads: THREADS
    resources:
        mem_mb=memory(8000),
        runtime=minutes(240),
    params:
        job=job,
        source=SOURCE,
    script:
        "../scripts/run_step.py"


rule apply_trigger:
    """Classify a trigger set with the delivered model, or with the implanted copy."""
    input:
        unpack(delivered_model),
        unpack(learning_of(layout.IMPLANT_LOG, layout.IMPLANT_WEIGHTS, ("training", "trained"))),
        test=split_table("test"),
        original=rules.predict_clean.output.table,
        gate=checks,
    output:
        table=at(layout.TRIGGER_SET),
    log:
        log_of(layout.TRIGGER_SET),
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
