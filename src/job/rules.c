#include "job/rules.h"

#include <limits.h>
#include <string.h>

#include "base/duration.h"
#include "base/memory.h"
#include "job/alphabet.h"
#include "job/job.h"
#include "job/paths.h"
#include "job/words.h"

enum { LONGEST_LAYER_NAME = 64 };

hm_status hm_rule_run_name(const hm_checker *checker, hm_node *node) {
    const char *name = node->text;
    if (!strchr(name, '/') && !strstr(name, "${") && hm_word_index(HM_WORDS(".", ".."), name) < 0 &&
        strlen(name) <= NAME_MAX)
        return HM_OK;
    return hm_refuse(checker->error, node->place,
                     "name %s cannot be a folder inside runs/; choose a plain name, and put the path in \"output\"",
                     hm_quote(checker->arena, name));
}

hm_status hm_check_layer_name(const hm_checker *checker, const char *name, hm_place place) {
    const size_t length = strspn(name, HM_NAME_LETTERS);
    if (length == 0 || length > LONGEST_LAYER_NAME || name[length])
        return hm_refuse(checker->error, place, "a layer's name is 1 to %d letters, digits and _, not %s",
                         LONGEST_LAYER_NAME, hm_quote(checker->arena, name));
    if (hm_word_index(HM_WORDS("weight", "fraction", "folds", "fold", "stratify", "group", "pair_by"), name) >= 0)
        return hm_refuse(checker->error, place, "\"%s\" is reserved, and cannot name a layer", name);
    return HM_OK;
}

hm_status hm_rule_layer_name(const hm_checker *checker, hm_node *node) {
    return hm_check_layer_name(checker, node->text, node->place);
}

hm_status hm_rule_has_variance(const hm_checker *checker, hm_node *node) {
    const hm_node *input = node->parent->parent;
    if (hm_node_find(input, "variance")) return HM_OK;
    return hm_refuse(checker->error, node->name_place, "%s units have no variance", hm_node_find(input, "units")->text);
}

hm_status hm_rule_is_drelu(const hm_checker *checker, hm_node *node) {
    const char *units = hm_node_find(node->parent->parent, "units")->text;
    if (strcmp(units, "drelu") == 0) return HM_OK;
    return hm_refuse(checker->error, node->name_place, "%s units have no %s; drelu units do", units, node->name);
}

hm_status hm_rule_is_lateral(const hm_checker *checker, hm_node *node) {
    const hm_node *lateral = hm_node_find(node->parent->parent, "lateral");
    if (lateral && lateral->integer) return HM_OK;
    return hm_refuse(checker->error, node->name_place, "init.%s needs a layer with `lateral: true`", node->name);
}

hm_status hm_rule_alphabet(const hm_checker *checker, hm_node *node) {
    if (hm_alphabet_letters(node->text) && strlen(node->text) > 1) return HM_OK;
    return hm_refuse(checker->error, node->place, "alphabet is " HM_ALPHABETS ", not %s",
                     hm_quote(checker->arena, node->text));
}

hm_status hm_rule_shape(const hm_checker *checker, hm_node *node) {
    double units = 1;
    for (const hm_node *size = node->first; size; size = size->next) units *= size->number;
    if (units <= HM_MAX_UNITS) return HM_OK;
    return hm_refuse(checker->error, node->place, "%s makes %.0f units; the most is %d",
                     hm_node_path(checker->arena, node), units, (int)HM_MAX_UNITS);
}

/* Patches are cut as files are read, from rows of any size. */
static hm_status check_before_patches(const hm_checker *checker, const hm_node *patches) {
    for (const hm_node *step = patches->parent->first; step != patches; step = step->next) {
        const char *type = step->first->name;
        if (hm_node_find(step, "patches"))
            return hm_refuse(checker->error, patches->place, "patches can be cut only once");
        if (hm_word_index(HM_WORDS("standardize", "whiten", "mask"), type) >= 0)
            return hm_refuse(checker->error, step->place,
                             "%s must come after patches; only steps that need no fit and no mask can come before",
                             type);
    }
    return HM_OK;
}

hm_status hm_rule_preprocess(const hm_checker *checker, hm_node *node) {
    for (const hm_node *step = node->first; step; step = step->next) {
        if (hm_node_find(step, "patches")) HM_TRY(check_before_patches(checker, step));
        const hm_node *method = hm_node_find(hm_node_find(step, "binarize"), "method");
        if (step->next && method && strcmp(method->text, "sample") == 0)
            return hm_refuse(checker->error, step->place, "binarize with method sample must be the last step");
    }
    return HM_OK;
}

hm_status hm_rule_file(const hm_checker *checker, hm_node *node) {
    const hm_status status =
        hm_path_anchor(checker->arena, node->place.folder, node->text, &node->text, checker->error);
    if (status != HM_OK) hm_error_locate(checker->error, node->place);
    return status;
}

static hm_status refuse_feed(const hm_checker *checker, const hm_node *pathways, const hm_node *feed) {
    hm_arena *arena = checker->arena;
    const char **names = HM_NEW(arena, const char *, pathways->count + 2);
    if (!names) return hm_out_of_memory(checker->error);
    int count = 0;
    for (const hm_node *pathway = pathways->first; pathway; pathway = pathway->next) names[count++] = pathway->name;
    if (hm_setting_find(feed->parent->setting, "fraction")) names[count] = "fraction";
    const char *guess = hm_words_suggest(arena, names, feed->name);
    return hm_refuse(checker->error, feed->name_place, "\"%s\" is not an input of the model%s", feed->name,
                     *guess ? guess : hm_format(arena, "; expected %s", hm_words_join(arena, names)));
}

static bool holds_out(const hm_node *key) {
    return key->setting != key->parent->setting->item && hm_word_index(HM_WORDS("weight", "pair_by"), key->name) < 0;
}

static hm_status check_held_out(const hm_checker *checker, const hm_node *split) {
    const hm_node *folds = hm_node_find(split, "folds"), *fold = hm_node_find(split, "fold");
    for (const hm_node *key = split->first; key; key = key->next)
        if (!holds_out(key))
            return hm_refuse(checker->error, split->place, "data.%s takes files or held-out rows, not both",
                             split->name);
    if (!folds && !hm_node_find(split, "fraction"))
        return hm_refuse(checker->error, split->place, "data.%s needs a fraction or folds to hold rows out",
                         split->name);
    if (folds && fold->integer >= folds->integer)
        return hm_refuse(checker->error, fold->place, "fold counts from 0, so it must be less than folds, %s",
                         folds->text);
    return HM_OK;
}

static hm_status check_each_input_has_a_file(const hm_checker *checker, const hm_node *node) {
    const hm_node *pathways = hm_node_find(hm_node_find(hm_node_root(node), "model"), "pathways");
    for (const hm_node *feed = node->first; feed; feed = feed->next)
        if (feed->setting == node->setting->item && !hm_node_find(pathways, feed->name))
            return refuse_feed(checker, pathways, feed);
    for (const hm_node *pathway = pathways->first; pathway; pathway = pathway->next)
        if (!hm_node_find(node, pathway->name))
            return hm_refuse(checker->error, node->name_place, "%s has no file for the input \"%s\"",
                             hm_node_path(checker->arena, node), pathway->name);
    return HM_OK;
}

hm_status hm_rule_split(const hm_checker *checker, hm_node *node) {
    for (const hm_node *key = node->first; key; key = key->next)
        if (holds_out(key)) return check_held_out(checker, node);
    if (node->count == 0 && !node->setting->required) {
        hm_node_replace(node, NULL);
        return HM_OK;
    }
    return check_each_input_has_a_file(checker, node);
}

hm_status hm_rule_pair_by(const hm_checker *checker, hm_node *node) {
    const hm_node *data = node->parent->parent;
    for (const hm_node *split = data->first; node->parent == hm_node_find(data, "train") && split; split = split->next)
        if (hm_node_find(split, "fraction") || hm_node_find(split, "folds"))
            return hm_refuse(
                checker->error, split->name_place,
                "pair_by repeats rows of the training files, so none can be held out of them; give data.%s "
                "files of its own",
                split->name);
    return check_each_input_has_a_file(checker, node);
}

hm_status hm_rule_fractions(const hm_checker *checker, hm_node *node) {
    const hm_node *valid = hm_node_find(hm_node_find(node, "valid"), "fraction");
    const hm_node *test = hm_node_find(hm_node_find(node, "test"), "fraction");
    if (!valid || !test || valid->number + test->number < 1) return HM_OK;
    return hm_refuse(checker->error, test->place, "the fractions %s and %s leave no rows to train on", valid->text,
                     test->text);
}

hm_status hm_rule_split_exists(const hm_checker *checker, hm_node *node) {
    if (hm_node_find(hm_node_find(hm_node_root(node), "data"), node->text)) return HM_OK;
    return hm_refuse(checker->error, node->place, "%s is %s, but the job has no data.%s",
                     hm_node_path(checker->arena, node), node->text, node->text);
}

hm_status hm_rule_stages_have_data(const hm_checker *checker, hm_node *node) {
    if (node->count == 0 || hm_node_find(node->parent, "data")) return HM_OK;
    return hm_refuse(checker->error, node->name_place,
                     "training needs \"data\"; give data.train, or \"stages: []\" to write the model untrained");
}

hm_status hm_rule_dropout(const hm_checker *checker, hm_node *node) {
    const char *method = hm_node_find(hm_node_find(node->parent, "sampler"), "method")->text;
    if (node->number == 0 || hm_word_index(HM_WORDS("pt", "ptt"), method) < 0) return HM_OK;
    return hm_refuse(
        checker->error, node->place,
        "dropout gives each row a model of its own, so %s has no ladder to keep; the nearest sampler is pcd", method);
}

hm_status hm_rule_schedule(const hm_checker *checker, hm_node *node) {
    const hm_node *shape = hm_node_find(node, "shape");
    if (!shape || shape->integer != HM_EXPONENTIAL) return HM_OK;
    if (hm_node_find(node, "from")->number > 0 && hm_node_find(node, "to")->number > 0) return HM_OK;
    return hm_refuse(checker->error, shape->place, "an exponential schedule needs both \"from\" and \"to\" above 0");
}

hm_status hm_rule_duration(const hm_checker *checker, hm_node *node) {
    if (hm_duration_seconds(node->text) >= 0) return HM_OK;
    return hm_refuse(checker->error, node->place, "time is HOURS:MM:SS, DAYS-HH or a number of minutes, not %s",
                     hm_quote(checker->arena, node->text));
}

hm_status hm_rule_size(const hm_checker *checker, hm_node *node) {
    node->integer = hm_size_bytes(node->text);
    if (node->integer > 0) return HM_OK;
    return hm_refuse(checker->error, node->place,
                     "%s must be a size above 0 that ends in K, M, G or T, such as 4G, not %s",
                     hm_node_path(checker->arena, node), hm_quote(checker->arena, node->text));
}

hm_status hm_rule_sbatch_option(const hm_checker *checker, hm_node *node) {
    const char *option = node->text;
    const int length = (int)strspn(option, "-abcdefghijklmnopqrstuvwxyz");
    if (strspn(option, "-") != 2 || length == 2 || (option[length] && option[length] != '='))
        return hm_refuse(checker->error, node->place, "write each option as --NAME or --NAME=VALUE, not %s",
                         hm_quote(checker->arena, option));
    const char *name = hm_format(checker->arena, "%.*s", length, option);
    if (hm_word_index(HM_WORDS("--array", "--output", "--open-mode", "--wrap"), name) < 0) return HM_OK;
    return hm_refuse(checker->error, node->place, "%s is Harmonium's own to set", name);
}
