/* The settings of single layers in a pretraining stage, and the layers that a stage freezes. */
#include "base/strings.h"
#include "base/word_list.h"
#include "job/check.h"
#include "job/rules.h"
#include "job/words.h"

static hm_status add_copy(const hm_checker *checker, hm_node *parent, const hm_node *original) {
    hm_node *copy =
        hm_node_new(checker->arena, (hm_node){original->kind, original->name, original->text, original->place,
                                              original->name_place, .implied = original->implied});
    if (!copy) return hm_out_of_memory(checker->error);
    hm_node_append(parent, copy);
    for (const hm_node *child = original->first; child; child = child->next) HM_TRY(add_copy(checker, copy, child));
    return HM_OK;
}

/* A null says nothing, here as anywhere. */
static hm_node *written(hm_node *mapping, const char *name) {
    hm_node *value = name ? hm_node_find(mapping, name) : NULL;
    if (!value || value->kind != HM_NODE_NULL) return value;
    hm_node_replace(value, NULL);
    return NULL;
}

/* A sampler or an optimizer keeps the stage's other keys too, unless it names a method of its own. */
static hm_status inherit(const hm_checker *checker, hm_node *layer, hm_node *stage, const hm_setting *keys) {
    for (const hm_setting *key = keys; key->name; key++) {
        hm_node *general = written(stage, key->name), *own = written(layer, key->name);
        if (!general || written(layer, key->excludes)) continue;
        if (!own) HM_TRY(add_copy(checker, layer, general));
        if (!own || own->kind != HM_NODE_MAPPING || !hm_setting_find(key, "method") || written(own, "method")) continue;
        general->setting = key;
        HM_TRY(hm_check_container(checker, general, key));
        HM_TRY(inherit(checker, own, general, key->keys));
    }
    return HM_OK;
}

hm_status hm_rule_inherit_settings(const hm_checker *checker, hm_node *stage) {
    const hm_node *layers = hm_node_find(stage, "layers");
    for (hm_node *layer = layers ? layers->first : NULL; layer; layer = layer->next)
        if (layer->kind == HM_NODE_MAPPING)
            HM_TRY(inherit(checker, layer, stage, hm_setting_find(stage->setting, "layers")->item->keys));
    return HM_OK;
}

static void add_names(hm_words *names, const hm_node *layers) {
    for (const hm_node *layer = layers->first; layer; layer = layer->next)
        hm_words_add(names, hm_node_find(layer, "name")->text);
}

hm_status hm_rule_names_layers(const hm_checker *checker, hm_node *node) {
    const hm_node *model = hm_node_find(hm_node_root(node), "model");
    const bool is_list = node->kind == HM_NODE_LIST;
    hm_words names = {.arena = checker->arena};
    for (const hm_node *pathway = hm_node_find(model, "pathways")->first; pathway; pathway = pathway->next) {
        if (is_list) hm_words_add(&names, pathway->name);
        add_names(&names, hm_node_find(pathway, "layers"));
    }
    add_names(&names, hm_node_find(model, "fusion"));
    HM_TRY(hm_arena_check(checker->arena, checker->error));
    for (const hm_node *item = node->first; item; item = item->next) {
        const char *name = is_list ? item->text : item->name;
        if (!names.count || hm_word_index(names.items, name) < 0)
            return hm_refuse(checker->error, is_list ? item->place : item->name_place,
                             "%s is not a %s of the model%s%s", hm_quote(checker->arena, name),
                             is_list ? "pathway or layer" : "hidden layer", names.count ? "; expected " : "",
                             names.count ? hm_words_join(checker->arena, names.items) : "");
    }
    return HM_OK;
}

static bool pretrains(const hm_node *stage) { return hm_is(hm_node_find(stage, "objective")->text, "pretrain"); }

hm_status hm_rule_objective(const hm_checker *checker, hm_node *node) {
    const hm_node *stage = node->parent, *model = hm_node_find(hm_node_root(node), "model");
    if (!pretrains(stage) && hm_is(hm_node_find(model, "kind")->text, "dbn"))
        return hm_refuse(checker->error, node->place,
                         "a dbn is trained by the objective pretrain; the kind that can be trained jointly is dbm");
    for (const hm_node *earlier = stage->parent->first; pretrains(stage) && earlier != stage; earlier = earlier->next)
        if (!pretrains(earlier))
            return hm_refuse(checker->error, node->place,
                             "pretraining would undo the joint training before it; put it first");
    return HM_OK;
}
