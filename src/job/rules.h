/* Checks that a type and a range cannot express. Each is the `rule` of rows in description.c. */
#pragma once
#include "job/description.h"

#define HM_LAYER_NAME_PATTERN "^(?!(weight|fraction|folds|fold|stratify|group|pair_by)$)[A-Za-z0-9_]{1,64}$"
#define HM_NAME_LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"

typedef hm_status hm_rule(const hm_checker *checker, hm_node *node);

hm_rule hm_rule_run_name, hm_rule_layer_name, hm_rule_shape, hm_rule_preprocess;
hm_rule hm_rule_dropout, hm_rule_has_variance, hm_rule_is_drelu, hm_rule_is_lateral, hm_rule_alphabet;
hm_rule hm_rule_graph;                                                     /* in graph_rule.c */
hm_rule hm_rule_inherit_settings, hm_rule_names_layers, hm_rule_objective; /* in layerwise.c */
hm_rule hm_rule_file;                                                      /* also makes the path absolute */
hm_rule hm_rule_split, hm_rule_fractions, hm_rule_split_exists, hm_rule_stages_have_data, hm_rule_schedule;
hm_rule hm_rule_pair_by, hm_rule_duration, hm_rule_size, hm_rule_sbatch_option;

HM_MUST_CHECK hm_status hm_check_layer_name(const hm_checker *checker, const char *name, hm_place place);
/* The layer that an item of a fusion layer's `from` stands for. */
const char *hm_top_layer(const hm_node *model, const char *from);
