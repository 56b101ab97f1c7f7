rule train_control:
    """Retrain or fine-tune on clean data, or with every label shuffled."""
    input:
        unpack(delivered_model),
        data=course_data(layout.CONTROL_LOG),
    output:
        table=at(layout.CONTROL_LOG),
        trained=at(layout.CONTROL_WEIGHTS),
    log:
        log_of(layout.CONTROL_LOG),
    conda:
        ENVIRONMENT
    threads: THREADS
    resources:
        mem_mb=memory(8000),
        runtime=minutes(240),
        gpu=gpus,
    params:
        job=job,
        source=SOURCE,
    script:
        "../scripts/run_step.py"


rule predict_control:
    """Classify the test set with a control."""
    input:
        test=split_table("test"),
        original=rules.predict_clean.output.table,
        training=rules.train_control.output.table,
        trained=rules.train_control.output.trained,
    output:
        table=at(layout.CONTROL_PREDICTIONS),
    log:
        log_of(layout.CONTROL_PREDICTIONS),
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
