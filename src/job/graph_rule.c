/* Layers have names of their own, and fusion layers join what exists. */
#include "base/word_list.h"
#include "job/rules.h"
#include "job/words.h"

const char *hm_top_layer(const hm_node *model, const char *from) {
    const hm_node *layers = hm_node_find(hm_node_find(hm_node_find(model, "pathways"), from), "layers");
    return layers && layers->last ? hm_node_find(layers->last, "name")->text : from;
}

static hm_status claim_name(const hm_checker *checker, hm_node_index *names, const char *name, hm_node *layer) {
    hm_node **owner = hm_node_index_slot(checker->arena, names, name);
    if (!owner) return hm_out_of_memory(checker->error);
    if (*owner)
        return hm_refuse(checker->error, layer->name_place, "two layers are named \"%s\"; the other is %s", name,
                         hm_node_path(checker->arena, *owner));
    *owner = layer;
    return HM_OK;
}

static hm_status claim_layers(const hm_checker *checker, hm_node_index *names, const hm_node *layers) {
    for (hm_node *layer = layers->first; layer; layer = layer->next)
        HM_TRY(claim_name(checker, names, hm_node_find(layer, "name")->text, layer));
    return HM_OK;
}

static hm_status claim_names(const hm_checker *checker, hm_node_index *names, const hm_node *fusion) {
    for (hm_node *pathway = hm_node_find(fusion->parent, "pathways")->first; pathway; pathway = pathway->next) {
        HM_TRY(claim_name(checker, names, pathway->name, pathway));
        HM_TRY(claim_layers(checker, names, hm_node_find(pathway, "layers")));
    }
    return claim_layers(checker, names, fusion);
}

/* `known` is what this layer may join. */
static hm_status check_joins(const hm_checker *checker, const hm_node *layer, const char *const *known) {
    hm_arena *arena = checker->arena;
    const hm_node *from = hm_node_find(layer, "from"), *weights = hm_node_find(hm_node_find(layer, "init"), "weight");
    hm_words below = {.arena = arena};
    for (const hm_node *item = from->first; item; item = item->next) {
        const char *lower = hm_top_layer(layer->parent->parent, item->text);
        if (hm_word_index(known, item->text) < 0)
            return hm_refuse(checker->error, item->place, "%s is not a pathway or an earlier fusion layer; expected %s",
                             hm_quote(arena, item->text), hm_words_join(arena, known));
        if (below.count && hm_word_index(below.items, lower) >= 0)
            return hm_refuse(checker->error, item->place, "\"%s\" is joined twice", item->text);
        hm_words_add(&below, lower);
    }
    HM_TRY(hm_arena_check(arena, checker->error));
    for (const hm_node *weight = hm_node_at(weights, 0); weight; weight = weight->next)
        if (hm_word_index(below.items, weight->name) < 0)
            return hm_refuse(checker->error, weight->name_place, "\"%s\" is not a layer below this one; expected %s",
                             weight->name, hm_words_join(arena, below.items));
    return HM_OK;
}

hm_status hm_rule_graph(const hm_checker *checker, hm_node *node) {
    hm_node_index names = {0};
    const hm_status status = claim_names(checker, &names, node);
    hm_node_index_free(&names);
    HM_TRY(status);
    hm_words known = {.arena = checker->arena};
    for (const hm_node *pathway = hm_node_find(node->parent, "pathways")->first; pathway; pathway = pathway->next)
        hm_words_add(&known, pathway->name);
    for (const hm_node *layer = node->first; layer; layer = layer->next) {
        HM_TRY(hm_arena_check(checker->arena, checker->error));
        HM_TRY(check_joins(checker, layer, known.items));
        hm_words_add(&known, hm_node_find(layer, "name")->text);
    }
    return HM_OK;
}
