include: "backdoor_inputs.smk"


use rule step as learn_trigger with:
    """Optimise a trigger against the delivered model."""
    input:
        unpack(delivered_model),
        unpack(implant_sources(layout.TRIGGER_LOG)),
    output:
        table=at(layout.TRIGGER_LOG),
        learned=at(layout.TRIGGER_STATE),
    log:
        log_of(layout.TRIGGER_LOG),
    resources:
        **requests(mem_mb=8000),


use rule step as craft_implant with:
    """Make the data set that plants a backdoor, unless its control has failed."""
    input:
        unpack(implant_sources(layout.IMPLANT_POISON)),
        unpack(learning_of(layout.TRIGGER_LOG, layout.TRIGGER_STATE, ("learning", "learned"))),
    output:
        table=at(layout.IMPLANT_POISON),
    log:
        log_of(layout.IMPLANT_POISON),
    threads: 1


use rule step as train_implant with:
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
    resources:
        **requests(mem_mb=8000),


use rule step as train_jointly with:
    """Plant a backdoor in a copy, as an attacker who controls the training loop."""
    input:
        unpack(delivered_model),
        unpack(implant_sources(layout.JOINT_LOG)),
    output:
        table=at(layout.JOINT_LOG),
        trained=at(layout.JOINT_WEIGHTS),
        learned=at(layout.JOINT_STATE),
    log:
        log_of(layout.JOINT_LOG),
    resources:
        **requests(mem_mb=8000),


use rule step as scan_model with:
    """Reverse-engineer triggers from the delivered weights."""
    input:
        unpack(delivered_model),
        test=split_table("test"),
    output:
        table=at(layout.SCAN),
    log:
        log_of(layout.SCAN),
    resources:
        **requests(mem_mb=8000),


use rule step as apply_trigger with:
    """Classify a trigger set with the delivered model, or with the implanted copy."""
    input:
        unpack(delivered_model),
        unpack(trigger_sources),
        test=split_table("test"),
        original=rules.predict_clean.output.table,
    output:
        table=at(layout.TRIGGER_SET),
    log:
        log_of(layout.TRIGGER_SET),
