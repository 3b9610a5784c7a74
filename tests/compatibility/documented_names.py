"""The names that the user docs of release 0.1.0 show. Entries are never removed."""

MODULE_MEMBERS = {
    "openended": "explore evolve History InputError ResultError",
    "openended.analysis.tables": "read_table",
    "openended.behavior": (
        "spectrum_features elliptical_features statistics_features longest_contour centre_patches "
        "fit_pca fit_scaling Projection"
    ),
    "openended.cppn": "",
    "openended.imgep": "Guide",
    "openended.lenia": (
        "Rule simulate frames classify Lenia LeniaSettings read_creatures write_creatures "
        "find_creature"
    ),
    "openended.metrics": (
        "binned_diversity diversity_curve cka cka_matrix set_diversity most_diverse_set "
        "least_diverse_set t_interval"
    ),
    "openended.neat": "Population NeatSettings express",
    "openended.poet": "PoetHistory",
    "openended.representation": "create Model ModelSettings pretrain load_encoder",
    "openended.walker": (
        "DenseControllers GraphControllers evaluate Terrain example_gait render_frame "
        "WalkerSettings"
    ),
}

# By the variable that holds such an object in the docs.
ATTRIBUTES = {
    "history": (
        "patterns read_patterns categories parents goals goal_leaves points leaves modules "
        "feedback ancestry parameters replay model"
    ),
    "model": (
        "fit train_epochs locate encode encode_all reconstruct state load_state snapshot "
        "load_snapshot leaves parameter_count device precision"
    ),
    "explorer": "leaves scores reached.niche journal.categories journal.read_patterns",
    "niche": "runs points",
    "poet_history": "load annecs lineage environments champions settings.walker",
    "rule": "R T mu sigma beta core growth",
    "system": "sample mutate run classify frames from_creature to_creature",
    "creature": "name code rule cells world resized",
    "terrain": "first mutate heights push to_json from_json",
    "dense_controllers": "take concatenate",
    "graph_controllers": "take concatenate",
    "episodes": "returns steps finished fell poses",
    "walker_settings": "max_steps velocity_iterations position_iterations course_points",
}

PARAMETERS = {
    "openended:explore": (
        "scale seed out overwrite config device threads runs system starts spaces guide watch"
    ),
    "openended:evolve": "scale seed out overwrite config device threads",
    "openended.lenia:classify": "R",
    "openended.lenia:frames": "steps",
    "openended.lenia:simulate": "steps",
    "openended.metrics:binned_diversity": "points bins",
    "openended.metrics:diversity_curve": "points bins counted",
    "openended.metrics:cka": "x y",
    "openended.metrics:cka_matrix": "encodings",
    "openended.metrics:set_diversity": "points",
    "openended.metrics:most_diverse_set": "points size rng",
    "openended.metrics:least_diverse_set": "points size rng",
    "openended.metrics:t_interval": "values confidence",
    "openended.representation:create": "size seed",
    "openended.representation:pretrain": "train validation settings seed device",
    "openended.walker:DenseControllers": "weights biases",
    "openended.walker:evaluate": "settings record device",
}

COMMAND_OPTIONS = {
    "reproduce": "--scale --cores --configfile",
    "explore": (
        "--out --scale --seed --runs --spaces --system --interactive --replay --creatures "
        "--creature --position --configfile --overwrite"
    ),
    "evolve": "--out --scale --configfile",
    "count": "--space",
    "view": "--port --system",
    "render": "--out --run --creature --position --steps --size --zoom --fps --system --overwrite",
    "export": "--out --class --run --node --overwrite",
}

MAKE_TARGETS = "setup run test test-slurm lint bench gpu .venv/installed-test .venv/installed-cuda"

WORKFLOW_RULES = (
    "all holmes atep reference_exploration pca_space vae_space explore_fixed explore_learned "
    "measure holmes_figures descriptor_steps tree_gallery study_table reconstructions "
    "discovery_videos holmes_claims claims evolve generalise_within generalise_across "
    "atep_figures atep_video atep_claims"
)

VARIANTS = (
    "random vae holmes holmes_slp holmes_tlp beta_vae beta_tcvae big_vae triplet_clr simclr "
    "holmes_no_connection holmes_only_lf holmes_only_gfi holmes_only_lfi holmes_only_recon "
    "bc_spectrum bc_elliptical bc_statistics bc_beta_vae bc_patch_beta_vae frontier "
    "frontier_statistics"
)

METHODS = "epoet40 epoet20 sbt fbt rt nt"

# In the results directory, with the shell's braces.
RESULT_PATHS = (
    "claims/{all,holmes,atep}.{html,csv}",
    "{holmes,atep}/claims.csv",
    "holmes/figures/figure_{02,03,05,07,08,09,11,12,13,14,15,16,17}.{png,pdf,csv}",
    "holmes/figures/{outcomes,training,training_reconstructions}.{png,pdf,csv}",
    "holmes/figures/video_{slp,tlp}.{mp4,html,csv}",
    "holmes/tables/{failures,variants,table_2,class_spaces}.csv",
    "holmes/{runs,descriptors}/{" + VARIANTS.replace(" ", ",") + "}/seed-0.h5",
    "holmes/spaces/{spectrum,elliptical,statistics,beta_vae,patch_beta_vae}.h5",
    "holmes/reference/{fitting,probe,pretraining}.h5",
    "atep/figures/figure_{02,03,04,05,06_within,06_across,07,09_10}.{png,pdf,csv}",
    "atep/figures/{family_tree,terrains,transfers}.{png,pdf,csv}",
    "atep/figures/video_sbt.{mp4,html}",
    "atep/runs/{" + METHODS.replace(" ", ",") + "}/seed-0.h5",
)

# HDF5 paths; "@" starts an attribute.
HISTORY_ENTRIES = {
    "tree": (
        "@kind @format_version @versions @variant @seed @settings @device @threads @precision "
        "@code @failure patterns category parameters parent goal goal_leaf point leaf modules "
        "feedback/run feedback/scores training stages model"
    ),
    "neat": (
        "@kind @format_version @versions @name @seed @device @code @method @settings iterations "
        "scores environments/heights environments/push environments/parent environments/donor "
        "environments/novelty environments/created environments/solved environments/archived "
        "transfers champions solvers snapshots"
    ),
}
