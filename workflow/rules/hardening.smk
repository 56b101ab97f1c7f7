include: "hardening_inputs.smk"


rule rank_suspects:
    """Rank the training images by how likely they are to be poisoned."""
    input:
        unpack(delivered_model),
        data=split_table("train"),
    output:
        table=at(layout.SUSPECTS),
    log:
        log_of(layout.SUSPECTS),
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


use rule rank_suspects as try_cleaning with:
    input:
        unpack(poisoned_set),
    output:
        table=at(layout.CLEANING_TRIAL),
    log:
        log_of(layout.CLEANING_TRIAL),


rule harden_model:
    """Apply a measure of clause 4, and export the weights that it gives."""
    input:
        unpack(delivered_model),
        unpack(remedy_sources),
        data=course_data(layout.HARDENED_LOG),
        test=split_table("test"),
    output:
        table=at(layout.HARDENED_LOG),
        trained=at(layout.HARDENED_WEIGHTS),
    log:
        log_of(layout.HARDENED_LOG),
    # A remedy that cannot work should say so before the other tests have run.
    priority: 1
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


rule screen_inputs:
    """Show a screen clean images, and those with which one attack succeeded."""
    input:
        unpack(screened_images),
        test=split_table("test"),
    output:
        table=at(layout.SCREENED),
    log:
        log_of(layout.SCREENED),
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


for number, inner in enumerate(plan.retests):
    retest = f"retest{number}_"

    module:
        name: retest
        snakefile:
            "../evaluation.smk"
        config:
            {"retest": str(inner.root)}

    use rule * from retest exclude train_model, write_report as retest*
