def implant_sources(pattern):
    """The data that an implant is made from, and the predictions that say if it is worth making."""

    def inputs(wildcards):
        course = plan.job(pattern, wildcards).settings["course"]
        return {
            "data": split_table(course.split),
            "original": at(layout.PREDICTIONS),
            "control": control_predictions(course.mode, "clean"),
        }

    return inputs


def trigger_sources(wildcards):
    """The implanted copy and what its trigger learnt, or the scan, where they are planned."""
    if plan.job(layout.TRIGGER_SET, wildcards).step == "apply_recovered":
        return {"scan": at(layout.SCAN)}
    copy, trigger = ("training", "trained"), ("learning", "learned")
    return {
        **learning_of(layout.IMPLANT_LOG, layout.IMPLANT_WEIGHTS, copy)(wildcards),
        **learning_of(layout.TRIGGER_LOG, layout.TRIGGER_STATE, trigger)(wildcards),
        **learning_of(layout.JOINT_LOG, layout.JOINT_WEIGHTS, copy)(wildcards),
        **learning_of(layout.JOINT_LOG, layout.JOINT_STATE, ("training", "learned"))(wildcards),
    }
