from trigamma.poisoning.poison import Targeted


def targets_source(wildcards):
    """An untargeted poison is never shown the test set."""
    attack = plan.job(layout.POISON, wildcards).settings["attack"]
    return {"test": split_table("test")} if isinstance(attack, Targeted) else {}
