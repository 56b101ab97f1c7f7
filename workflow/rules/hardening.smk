include: "hardening_inputs.smk"


use rule step as rank_suspects with:
    """Rank the training images by how likely they are to be poisoned."""
    input:
        unpack(delivered_model),
        data=split_table("train"),
    output:
        table=at(layout.SUSPECTS),
    log:
        log_of(layout.SUSPECTS),


use rule rank_suspects as try_cleaning with:
    input:
        unpack(poisoned_set),
    output:
        table=at(layout.CLEANING_TRIAL),
    log:
        log_of(layout.CLEANING_TRIAL),


use rule step as harden_model with:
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
    priority: 10**15


use rule step as screen_inputs with:
    """Show a screen clean images, and those with which one attack succeeded."""
    input:
        unpack(screened_images),
        test=split_table("test"),
    output:
        table=at(layout.SCREENED),
    log:
        log_of(layout.SCREENED),


for number, inner in enumerate(plan.retests):
    retest = f"retest{number}_"

    module:
        name: retest
        snakefile:
            "../evaluation.smk"
        config:
            {"retest": str(inner.root)}

    use rule * from retest exclude train_model, write_report as retest*
