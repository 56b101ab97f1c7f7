def implant_control(wildcards):
    course = plan.job(layout.IMPLANT_POISON, wildcards).settings["course"]
    return control_predictions(course.mode, "clean")
