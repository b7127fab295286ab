# From per-example records to the numbers of a figure or table.


use rule light_job as summarise with:
    wildcard_constraints:
        stage="summarise",
    localrule: True
