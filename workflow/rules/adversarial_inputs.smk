def generator_data(wildcards):
    for split in ("train", "incremental"):
        if split_table(split) in plan.jobs:
            return {"data": split_table(split)}
    return {"data": split_table("test"), "seeds": at(layout.SEEDS)}
