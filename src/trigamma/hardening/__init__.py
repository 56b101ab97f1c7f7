"""The measures of clause 4: making a better model, and screening the inputs of this one."""
