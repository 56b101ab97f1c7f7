include: "coverage_inputs.smk"


use rule step as measure_coverage with:
    """Parse the model, and measure what the test set covers."""
    input:
        unpack(delivered_model),
        unpack(if_planned(train=split_table("train"))),
        test=split_table("test"),
    output:
        table=at(layout.LAYERS),
        covered=at(layout.COVERED),
    log:
        log_of(layout.LAYERS),


use rule step as generate_mutants with:
    """Search for mutants of test images that add coverage."""
    input:
        unpack(delivered_model),
        unpack(if_planned(predictions=at(layout.PREDICTIONS), train=split_table("train"))),
        test=split_table("test"),
        covered=rules.measure_coverage.output.covered,
    output:
        table=at(layout.MUTANTS),
        trials=at(layout.TRIALS),
    log:
        log_of(layout.MUTANTS),


use rule step as generate_unguided_mutants with:
    """Make as many mutants without guidance, as a control."""
    input:
        unpack(delivered_model),
        unpack(if_planned(predictions=at(layout.PREDICTIONS), train=split_table("train"))),
        test=split_table("test"),
        covered=rules.measure_coverage.output.covered,
        guided=rules.generate_mutants.output.table,
    output:
        table=at(layout.CONTROL_MUTANTS),
        trials=at(layout.CONTROL_TRIALS),
    log:
        log_of(layout.CONTROL_MUTANTS),


use rule step as enlarge_test_set with:
    """Measure coverage again with the mutants, and export the enlarged set."""
    input:
        unpack(delivered_model),
        unpack(if_planned(predictions=at(layout.PREDICTIONS))),
        test=split_table("test"),
        covered=rules.measure_coverage.output.covered,
        guided=rules.generate_mutants.output.table,
        unguided=rules.generate_unguided_mutants.output.table,
    output:
        table=at(layout.COVERAGE),
        enlarged=at(layout.ENLARGED),
    log:
        log_of(layout.COVERAGE),
