from snakemake.iocontainers import Wildcards


def remedy_sources(wildcards):
    """What earlier tests of the delivered model give a remedy."""
    remedy, suspects = plan.config.hardening[wildcards.name], layout.SUSPECTS.format(**wildcards)
    wanted = {
        "suspects": at(suspects) in plan.jobs and suspects,
        "mutants": remedy.uses_mutants and layout.MUTANTS,
        "scan": remedy.needs_scan and layout.SCAN,
    }
    return {name: at(table) for name, table in wanted.items() if table}


def poisoned_set(wildcards):
    """A poisoned set, and the copy of the model that was trained on it."""
    patterns = {
        "poison": (layout.POISON, layout.IMPLANT_POISON),
        "training": (layout.POISONED_LOG, layout.IMPLANT_LOG),
        "weights": (layout.POISONED_WEIGHTS, layout.IMPLANT_WEIGHTS),
    }
    where = {"name": wildcards.attack, "mode": wildcards.kind, "repeat": 0}
    files = {k: at(v[wildcards.kind == "implant"].format(**where)) for k, v in patterns.items()}
    return files | {"data": course_data(layout.CLEANING_TRIAL)(wildcards)}


def screened_images(wildcards):
    """An attack's images, and the model that they were made for."""
    screen, name = plan.config.hardening[wildcards.name], wildcards.attack
    model = delivered_model(wildcards)
    if screen.against == "adversarial":
        return model | {"attacked": at(layout.PAIRS.format(name=name))}
    copy = trigger_sources(Wildcards(fromdict={"name": name})).get("trained")
    attacked = at(layout.TRIGGER_SET.format(name=name))
    return model | {"attacked": attacked} | ({"weights": copy} if copy else {})
