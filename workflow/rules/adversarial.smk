include: "adversarial_inputs.smk"


use rule step as select_seeds with:
    """Choose correctly classified, class-balanced seeds."""
    input:
        test=split_table("test"),
        predictions=rules.predict_clean.output.table,
    output:
        table=at(layout.SEEDS),
    log:
        log_of(layout.SEEDS),
    threads: 1
    resources:
        **requests(mem_mb=2000, minutes=10),


use rule step as train_generator with:
    """Train an attack's generator on images that are not its seeds."""
    input:
        unpack(delivered_model),
        unpack(generator_data),
    output:
        table=at(layout.GENERATOR_LOG),
        learned=at(layout.GENERATOR_WEIGHTS),
    log:
        log_of(layout.GENERATOR_LOG),


use rule step as craft_pairs with:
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


use rule craft_pairs as craft_shard with:
    output:
        table=at(layout.SHARD),
    log:
        log_of(layout.SHARD),


use rule step as join_shards with:
    """Put one attack's shards together."""
    input:
        parts=shards_of,
    output:
        table=at(layout.PAIRS),
    log:
        log_of(layout.PAIRS),
    threads: 1


if plan.tables(layout.SHARD):

    ruleorder: join_shards > craft_pairs

else:

    ruleorder: craft_pairs > join_shards


use rule step as trace_curve with:
    """Find the budget at which each seed breaks."""
    input:
        unpack(delivered_model),
        test=split_table("test"),
        seeds=rules.select_seeds.output.table,
    output:
        table=at(layout.CURVE),
    log:
        log_of(layout.CURVE),


use rule step as judge_transfer with:
    """Show every attack's images to another model."""
    input:
        test=split_table("test"),
        pairs=plan.tables(layout.PAIRS),
    output:
        table=at(layout.TRANSFER),
    log:
        log_of(layout.TRANSFER),
