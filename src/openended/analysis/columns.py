"""The columns of each HOLMES table, by the stem of its CSV file."""

TABLE_COLUMNS = {
    "variants": ["variant", "label", "family", "space", "guidance", "connections"],
    "failures": ["variant", "seed", "failure"],
    "classes": ["variant", "seed", "dead", "slp", "tlp", "failed"],
    "diversity": ["variant", "seed", "space", "subset", "bins", "runs", "diversity"],
    "modules": [
        *["variant", "seed", "module", "order", "born_stage", "is_leaf"],
        *["patterns", "dead", "slp", "tlp", "max_latent_sd", "latent_scale", "encoder_state"],
    ],
    "module_cka": ["variant", "seed", "first", "second", "cka"],
    "stage_cka": ["variant", "seed", "module", "first", "second", "cka"],
    "training": [
        *["variant", "seed", "stage", "epoch", "module"],
        *["loss", "reconstruction", "validation"],
    ],
}
