include: "adversarial_inputs.smk"


rule select_seeds:
    """Choose correctly classified, class-balanced seeds."""
    input:
        test=split_table("test"),
        predictions=rules.predict_clean.output.table,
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
        gpu=gpus,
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
        gpu=gpus,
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
        gpu=gpus,
    params:
        job=job,
        source=SOURCE,
    script:
        "../scripts/run_step.py"


use rule craft_pairs as craft_shard with:
    output:
        table=at(layout.SHARD),
    log:
        log_of(layout.SHARD),


rule join_shards:
    """Put one attack's shards together."""
    input:
        parts=shards_of,
    output:
        table=at(layout.PAIRS),
    log:
        log_of(layout.PAIRS),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(4000),
        runtime=minutes(240),
        gpu=gpus,
    params:
        job=job,
        source=SOURCE,
    script:
        "../scripts/run_step.py"


if plan.tables(layout.SHARD):

    ruleorder: join_shards > craft_pairs

else:

    ruleorder: craft_pairs > join_shards


rule trace_curve:
    """Find the budget at which each seed breaks."""
    input:
        unpack(delivered_model),
        test=split_table("test"),
        seeds=rules.select_seeds.output.table,
    output:
        table=at(layout.CURVE),
    log:
        log_of(layout.CURVE),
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


rule judge_transfer:
    """Show every attack's images to another model."""
    input:
        test=split_table("test"),
        pairs=plan.tables(layout.PAIRS),
    output:
        table=at(layout.TRANSFER),
    log:
        log_of(layout.TRANSFER),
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
