use rule step as load_model with:
    """Load the architecture and its weights. A download happens here, on the submitting host."""
    input:
        rerun_what_is_stale,
    output:
        table=at(layout.CARD),
    log:
        log_of(layout.CARD),
    localrule: any(source.downloads for source in plan.models)
    threads: 1
    resources:
        **requests(minutes=30),


use rule load_model as load_other_model with:
    output:
        table=at(layout.TRANSFER_CARD),
    log:
        log_of(layout.TRANSFER_CARD),


use rule step as read_data with:
    """Bring a split to 8-bit pixels at the model's input size."""
    input:
        card=rules.load_model.output.table,
    output:
        table=at(layout.DATA),
        pixels=at(layout.PIXELS),
    log:
        log_of(layout.DATA),
    threads: 8
    resources:
        **requests(mem_mb=2000, minutes=120),


use rule step as preflight with:
    """Check the model, the data and the settings against each other."""
    input:
        card=rules.load_model.output.table,
        splits=plan.tables(layout.DATA),
        others=plan.tables(layout.TRANSFER_CARD),
    output:
        table=at(layout.PREFLIGHT),
    log:
        log_of(layout.PREFLIGHT),
    resources:
        **requests(minutes=30),


use rule step as train_model with:
    """Train the model under test, where the config says `train: true`."""
    input:
        card=rules.load_model.output.table,
        data=split_table("train"),
    output:
        table=at(layout.MODEL_LOG),
        trained=at(layout.MODEL_WEIGHTS),
    log:
        log_of(layout.MODEL_LOG),
    resources:
        **requests(mem_mb=8000),


use rule step as predict_clean with:
    """Classify the test set."""
    input:
        unpack(delivered_model),
        test=split_table("test"),
    output:
        table=at(layout.PREDICTIONS),
    log:
        log_of(layout.PREDICTIONS),


use rule step as check_accuracy with:
    """Stop if clean accuracy suggests that another model is being tested."""
    input:
        predictions=rules.predict_clean.output.table,
    output:
        table=at(layout.ACCURACY),
    log:
        log_of(layout.ACCURACY),
    threads: 1
    resources:
        **requests(mem_mb=1000, minutes=10),
