def if_planned(**tables):
    return lambda wildcards: {name: path for name, path in tables.items() if path in plan.jobs}
