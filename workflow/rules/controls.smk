use rule step as train_control with:
    """Retrain or fine-tune on clean data, or with every label shuffled."""
    input:
        unpack(delivered_model),
        data=course_data(layout.CONTROL_LOG),
    output:
        table=at(layout.CONTROL_LOG),
        trained=at(layout.CONTROL_WEIGHTS),
    log:
        log_of(layout.CONTROL_LOG),
    resources:
        **requests(mem_mb=8000),


use rule step as predict_control with:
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
