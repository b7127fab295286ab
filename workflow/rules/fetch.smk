# Everything that needs a network.


use rule fetch_job as fetch_dataset with:
    wildcard_constraints:
        stage="fetch_dataset",
    localrule: True


use rule fetch_job as fetch_model with:
    wildcard_constraints:
        stage="fetch_model",
    localrule: True


use rule fetch_job as fetch_file with:
    wildcard_constraints:
        stage="fetch_file",
    localrule: True


use rule fetch_job as fetch_stop_words with:
    wildcard_constraints:
        stage="fetch_stop_words",
    localrule: True


use rule fetch_job as check_environment with:
    wildcard_constraints:
        stage="check_environment",
    localrule: True
    conda:
        checked_environment
    container:
        checked_image


rule fetch:
    input:
        downloads(),
    localrule: True


for target in PLAN.targets:

    rule:
        name:
            f"fetch_{target}"
        input:
            downloads(target),
        localrule: True
