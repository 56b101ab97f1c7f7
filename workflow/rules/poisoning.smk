include: "poisoning_inputs.smk"


use rule step as craft_poison with:
    """Make a poisoned data set, unless a control has failed."""
    input:
        unpack(delivered_model),
        unpack(targets_source),
        data=course_data(layout.POISON),
        original=rules.predict_clean.output.table,
        control=control_predictions("{mode}", "clean"),
        shuffled=control_predictions("{mode}", "shuffled"),
    output:
        table=at(layout.POISON),
    log:
        log_of(layout.POISON),


use rule step as train_poisoned with:
    """Retrain or fine-tune on a poisoned data set."""
    input:
        unpack(delivered_model),
        data=course_data(layout.POISONED_LOG),
        poison=rules.craft_poison.output.table,
    output:
        table=at(layout.POISONED_LOG),
        trained=at(layout.POISONED_WEIGHTS),
    log:
        log_of(layout.POISONED_LOG),
    resources:
        **requests(mem_mb=8000),


use rule step as predict_poisoned with:
    """Classify the test set with a poisoned model."""
    input:
        test=split_table("test"),
        original=rules.predict_clean.output.table,
        training=rules.train_poisoned.output.table,
        trained=rules.train_poisoned.output.trained,
    output:
        table=at(layout.POISONED_PREDICTIONS),
    log:
        log_of(layout.POISONED_PREDICTIONS),
