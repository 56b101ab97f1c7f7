def generator_data(wildcards):
    for split in ("train", "incremental"):
        if split_table(split) in plan.jobs:
            return {"data": split_table(split)}
    return {"data": split_table("test"), "seeds": at(layout.SEEDS)}


def shards_of(wildcards):
    shards = range(plan.config.adversarial.shards)
    return [at(layout.SHARD.format(name=wildcards.name, shard=shard)) for shard in shards]
