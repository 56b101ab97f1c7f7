rule load_model:
    """Load the architecture and its weights. A download happens here, on the submitting host."""
    input:
        rerun_what_is_stale,
    output:
        table=at(layout.CARD),
    log:
        log_of(layout.CARD),
    localrule: any(source.downloads for source in plan.models)
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(4000),
        runtime=minutes(30),
        gpu=gpus,
    params:
        job=job,
        source=SOURCE,
    script:
        "../scripts/run_step.py"


use rule load_model as load_other_model with:
    output:
        table=at(layout.TRANSFER_CARD),
    log:
        log_of(layout.TRANSFER_CARD),


rule read_data:
    """Bring a split to 8-bit pixels at the model's input size."""
    input:
        card=rules.load_model.output.table,
    output:
        table=at(layout.DATA),
        pixels=at(layout.PIXELS),
    log:
        log_of(layout.DATA),
    conda:
        ENVIRONMENT
    threads: 8
    resources:
        mem_mb=memory(2000),
        runtime=minutes(120),
        gpu=gpus,
    params:
        job=job,
        source=SOURCE,
    script:
        "../scripts/run_step.py"


rule preflight:
    """Check the model, the data and the settings against each other."""
    input:
        card=rules.load_model.output.table,
        splits=plan.tables(layout.DATA),
        others=plan.tables(layout.TRANSFER_CARD),
    output:
        table=at(layout.PREFLIGHT),
    log:
        log_of(layout.PREFLIGHT),
    conda:
        ENVIRONMENT
    threads: THREADS
    resources:
        mem_mb=memory(4000),
        runtime=minutes(30),
        gpu=gpus,
    params:
        job=job,
        source=SOURCE,
    script:
        "../scripts/run_step.py"


rule train_model:
    """Train the model under test, where the config says `train: true`."""
    input:
        card=rules.load_model.output.table,
        data=split_table("train"),
    output:
        table=at(layout.MODEL_LOG),
        trained=at(layout.MODEL_WEIGHTS),
    log:
        log_of(layout.MODEL_LOG),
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


rule predict_clean:
    """Classify the test set."""
    input:
        unpack(delivered_model),
        test=split_table("test"),
    output:
        table=at(layout.PREDICTIONS),
    log:
        log_of(layout.PREDICTIONS),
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


rule check_accuracy:
    """Stop if clean accuracy suggests that another model is being tested."""
    input:
        predictions=rules.predict_clean.output.table,
    output:
        table=at(layout.ACCURACY),
    log:
        log_of(layout.ACCURACY),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(1000),
        runtime=minutes(10),
        gpu=gpus,
    params:
        job=job,
        source=SOURCE,
    script:
        "../scripts/run_step.py"
