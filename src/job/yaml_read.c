/* libyaml's events to a tree. Its own loader lets repeated keys, cycles and second documents through. */
#include <ctype.h>
#include <string.h>
#include <yaml.h>

#include "base/shape.h"
#include "job/words.h"
#include "job/yaml_text.h"

typedef struct {
    hm_arena *arena;
    hm_error *error;
    const char *text;
    size_t size;
    hm_place origin;
    bool counts_lines;
    yaml_parser_t parser;
    yaml_event_t event;
    hm_node_index anchors;
    int nodes;
} yaml_reader;

static hm_place place_at(const yaml_reader *reader, yaml_mark_t mark) {
    hm_place place = reader->origin;
    if (reader->counts_lines) {
        place.line = (int)mark.line + 1;
        place.column = (int)mark.column + 1;
    }
    return place;
}

static hm_place here(const yaml_reader *reader) { return place_at(reader, reader->event.start_mark); }

static hm_status refuse_encoding(const yaml_reader *reader) {
    yaml_mark_t mark = {0};
    for (size_t i = 0; i < reader->parser.problem_offset && i < reader->size; i++) {
        mark.line += reader->text[i] == '\n';
        mark.column = reader->text[i] == '\n' ? 0 : mark.column + 1;
    }
    return hm_refuse(reader->error, place_at(reader, mark), "this is not UTF-8 text: %s", reader->parser.problem);
}

static const char *syntax_hint(const yaml_reader *reader) {
    static const struct {
        const char *problem, *hint;
    } hints[] = {
        {"escape", HM_HINT_BACKSLASH},
        {"hexdecimal", HM_HINT_BACKSLASH},
        {"expected ':'", HM_HINT_COLON},
        {"mapping values", "; check the indentation, and that a space follows the colon on the line above"},
        {"expected key", "; check the indentation"},
        {"cannot start any token", "; put the value in quotes"},
    };
    const yaml_parser_t *parser = &reader->parser;
    const int next = parser->error == YAML_SCANNER_ERROR ? *parser->buffer.pointer : 0;
    if (next == '\t') return "; indent with spaces, not tabs";
    if (next == '`') return "; remove the Markdown backticks";
    if (memmem(reader->text, reader->size, "\xc2\xa0", 2)) return "; replace the no-break spaces (U+00A0) by spaces";
    for (size_t i = 0; i < HM_COUNT(hints); i++)
        if (strstr(parser->problem, hints[i].problem)) return hints[i].hint;
    return "";
}

static hm_status refuse_syntax(const yaml_reader *reader, bool after_dollar) {
    const yaml_parser_t *parser = &reader->parser;
    if (parser->error == YAML_MEMORY_ERROR) return hm_out_of_memory(reader->error);
    if (parser->error == YAML_READER_ERROR) return refuse_encoding(reader);
    /* A missing colon is noticed only at the next line. */
    const yaml_mark_t mark = strstr(parser->problem, "expected ':'") ? parser->context_mark : parser->problem_mark;
    const char *context = "";
    if (parser->context && parser->context_mark.line != mark.line)
        context = hm_format(reader->arena, " %s from line %zu", parser->context, parser->context_mark.line + 1);
    return hm_refuse(reader->error, place_at(reader, mark), "bad YAML: %s%s%s", parser->problem, context,
                     after_dollar ? "; inside { } or [ ], put a path with ${...} in quotes" : syntax_hint(reader));
}

static hm_status advance(yaml_reader *reader) {
    yaml_event_t *event = &reader->event;
    const bool after_dollar = event->type == YAML_SCALAR_EVENT && event->data.scalar.length > 0 &&
                              event->data.scalar.value[event->data.scalar.length - 1] == '$';
    yaml_event_delete(event);
    return yaml_parser_parse(&reader->parser, event) ? HM_OK : refuse_syntax(reader, after_dollar);
}

/* Every node is made here, so that aliases are held to the limits too. */
static hm_status make_node(yaml_reader *reader, hm_node value, int depth, hm_node **node) {
    if (depth > HM_YAML_MAX_DEPTH)
        return hm_refuse(reader->error, here(reader), "nested more than %d levels deep", HM_YAML_MAX_DEPTH);
    if (++reader->nodes > HM_YAML_MAX_NODES)
        return hm_refuse(reader->error, here(reader), "more than %d values, counting what aliases repeat",
                         HM_YAML_MAX_NODES);
    *node = hm_node_new(reader->arena, value);
    return *node ? HM_OK : hm_out_of_memory(reader->error);
}

static hm_status copy_node(yaml_reader *reader, const hm_node *original, int depth, hm_node **copy) {
    hm_node childless = *original;
    childless.first = childless.last = NULL;
    childless.count = 0;
    HM_TRY(make_node(reader, childless, depth, copy));
    for (const hm_node *child = original->first; child; child = child->next) {
        hm_node *child_copy = NULL;
        HM_TRY(copy_node(reader, child, depth + 1, &child_copy));
        hm_node_append(*copy, child_copy);
    }
    return HM_OK;
}

static hm_status anchor_slot(yaml_reader *reader, const yaml_char_t *name, hm_node ***slot) {
    *slot = hm_node_index_slot(reader->arena, &reader->anchors, hm_format(reader->arena, "%s", (const char *)name));
    return *slot ? HM_OK : hm_out_of_memory(reader->error);
}

static hm_status read_alias(yaml_reader *reader, int depth, hm_node **node) {
    const yaml_char_t *name = reader->event.data.alias.anchor;
    hm_node **anchored = NULL;
    HM_TRY(anchor_slot(reader, name, &anchored));
    if (!*anchored)
        return hm_refuse(reader->error, here(reader), "undefined alias *%.80s: no anchor of that name ends before it",
                         (const char *)name);
    HM_TRY(copy_node(reader, *anchored, depth, node));
    (*node)->name = NULL;
    (*node)->place = here(reader);
    return HM_OK;
}

static hm_status read_text(yaml_reader *reader, const char **text) {
    const char *value = (const char *)reader->event.data.scalar.value;
    const size_t length = reader->event.data.scalar.length;
    if (length > HM_YAML_MAX_TEXT)
        return hm_refuse(reader->error, here(reader), "text longer than %d bytes", HM_YAML_MAX_TEXT);
    if (strlen(value) != length) return hm_refuse(reader->error, here(reader), "text holds a NUL" HM_HINT_BACKSLASH);
    *text = hm_format(reader->arena, "%s", value);
    return HM_OK;
}

static hm_status read_node(yaml_reader *reader, int depth, hm_node **node);

static hm_status read_scalar(yaml_reader *reader, hm_node *node) {
    HM_TRY(read_text(reader, &node->text));
    const char *tag = (const char *)reader->event.data.scalar.tag;
    const bool is_null = tag ? strcmp(tag, YAML_NULL_TAG) == 0
                             : reader->event.data.scalar.style == YAML_PLAIN_SCALAR_STYLE &&
                                   hm_word_index(HM_WORDS("", "~", "null", "Null", "NULL"), node->text) >= 0;
    node->kind = is_null ? HM_NODE_NULL : HM_NODE_SCALAR;
    return HM_OK;
}

static hm_status read_list(yaml_reader *reader, int depth, hm_node *list) {
    list->kind = HM_NODE_LIST;
    for (;;) {
        HM_TRY(advance(reader));
        if (reader->event.type == YAML_SEQUENCE_END_EVENT) return HM_OK;
        hm_node *item = NULL;
        HM_TRY(read_node(reader, depth + 1, &item));
        hm_node_append(list, item);
    }
}

/* {epochs:5} and {rate: 0,1} are good YAML, with the keys "epochs:5" and "1" that have no value. */
static hm_status check_stray_key(const yaml_reader *reader, const hm_node *before, const hm_node *pair) {
    if (pair->kind != HM_NODE_NULL || *pair->text) return HM_OK;
    if (strchr(pair->name, ':'))
        return hm_refuse(reader->error, pair->name_place, "%s is not a key and a value" HM_HINT_COLON,
                         hm_quote(reader->arena, pair->name));
    if (isdigit((unsigned char)*pair->name) && before && before->kind == HM_NODE_SCALAR)
        return hm_refuse(reader->error, before->place, "%s has a comma; write numbers as 0.1, 1000 or 1_000",
                         hm_quote(reader->arena, hm_format(reader->arena, "%s,%s", before->text, pair->name)));
    return HM_OK;
}

static hm_status read_pair(yaml_reader *reader, int depth, hm_node **pair) {
    const hm_place place = here(reader);
    if (reader->event.type != YAML_SCALAR_EVENT) return hm_refuse(reader->error, place, "a key must be plain text");
    const char *name = NULL;
    HM_TRY(read_text(reader, &name));
    HM_TRY(advance(reader));
    HM_TRY(read_node(reader, depth, pair));
    (*pair)->name = name;
    (*pair)->name_place = place;
    return HM_OK;
}

/* Copies in the pairs whose keys `mapping` does not have yet. */
static hm_status merge(yaml_reader *reader, int depth, const hm_node *other, hm_node *mapping, hm_node_index *keys) {
    if (other->kind != HM_NODE_MAPPING)
        return hm_refuse(reader->error, other->place, "<< takes a mapping or a list of mappings");
    for (const hm_node *pair = other->first; pair; pair = pair->next) {
        hm_node **slot = hm_node_index_slot(reader->arena, keys, pair->name);
        if (!slot) return hm_out_of_memory(reader->error);
        if (*slot) continue;
        HM_TRY(copy_node(reader, pair, depth + 1, slot));
        hm_node_append(mapping, *slot);
    }
    return HM_OK;
}

static hm_status read_pairs(yaml_reader *reader, int depth, hm_node *mapping, hm_node_index *keys) {
    const hm_node *merged = NULL;
    for (;;) {
        HM_TRY(advance(reader));
        if (reader->event.type == YAML_MAPPING_END_EVENT) break;
        hm_node *pair = NULL;
        HM_TRY(read_pair(reader, depth + 1, &pair));
        HM_TRY(check_stray_key(reader, mapping->last, pair));
        hm_node **slot = hm_node_index_slot(reader->arena, keys, pair->name);
        if (!slot) return hm_out_of_memory(reader->error);
        if (*slot)
            return hm_refuse(reader->error, pair->name_place, "repeated key %s; it was first given at %s",
                             hm_quote(reader->arena, pair->name), hm_place_text(reader->arena, (*slot)->name_place));
        *slot = pair;
        if (strcmp(pair->name, "<<") == 0)
            merged = pair;
        else
            hm_node_append(mapping, pair);
    }
    if (!merged) return HM_OK;
    if (merged->kind != HM_NODE_LIST) return merge(reader, depth, merged, mapping, keys);
    for (const hm_node *other = merged->first; other; other = other->next)
        HM_TRY(merge(reader, depth, other, mapping, keys));
    return HM_OK;
}

static hm_status read_mapping(yaml_reader *reader, int depth, hm_node *mapping) {
    mapping->kind = HM_NODE_MAPPING;
    hm_node_index keys = {0};
    const hm_status status = read_pairs(reader, depth, mapping, &keys);
    hm_node_index_free(&keys);
    return status;
}

/* From the node's first event, which is the current one, to its last. */
static hm_status read_node(yaml_reader *reader, int depth, hm_node **node) {
    const yaml_event_t *event = &reader->event;
    if (event->type == YAML_ALIAS_EVENT) return read_alias(reader, depth, node);
    const bool scalar = event->type == YAML_SCALAR_EVENT, list = event->type == YAML_SEQUENCE_START_EVENT;
#define PROPERTY(field)                                                                                                \
    (scalar ? event->data.scalar.field : list ? event->data.sequence_start.field : event->data.mapping_start.field)
    const yaml_char_t *anchor = PROPERTY(anchor);
    const char *tag = (const char *)PROPERTY(tag);
#undef PROPERTY
    const char *const *plain_tags = HM_WORDS("!", YAML_STR_TAG, YAML_INT_TAG, YAML_FLOAT_TAG, YAML_BOOL_TAG,
                                             YAML_NULL_TAG, YAML_SEQ_TAG, YAML_MAP_TAG);
    if (tag && hm_word_index(plain_tags, tag) < 0)
        return hm_refuse(reader->error, here(reader), "unknown tag %s", hm_quote(reader->arena, tag));
    hm_node **anchored = NULL;
    if (anchor) HM_TRY(anchor_slot(reader, anchor, &anchored));
    HM_TRY(make_node(reader, (hm_node){.text = "", .place = here(reader), .name_place = here(reader)}, depth, node));
    HM_TRY(scalar ? read_scalar(reader, *node) : (list ? read_list : read_mapping)(reader, depth, *node));
    if (anchored) *anchored = *node; /* only now, so that no node can hold itself */
    return HM_OK;
}

static hm_status read_document(yaml_reader *reader, hm_node **root) {
    HM_TRY(advance(reader)); /* the stream starts */
    HM_TRY(advance(reader));
    if (reader->event.type == YAML_STREAM_END_EVENT)
        return make_node(reader, (hm_node){.text = "", .place = reader->origin}, 1, root);
    HM_TRY(advance(reader));
    HM_TRY(read_node(reader, 1, root));
    HM_TRY(advance(reader)); /* the document ends */
    HM_TRY(advance(reader));
    if (reader->event.type == YAML_STREAM_END_EVENT) return HM_OK;
    return hm_refuse(reader->error, here(reader), "a second document starts here; a job is one document");
}

/* libyaml takes quadratic time over %TAG lines before it gives any event, so they are looked for among the tokens.
 * Bad syntax and deep nesting end the search, and are left for read_document() to report. */
static hm_status refuse_tag_directives(yaml_reader *reader) {
    for (int depth = 0; depth <= HM_YAML_MAX_DEPTH;) {
        yaml_token_t token;
        if (!yaml_parser_scan(&reader->parser, &token)) break;
        const yaml_token_type_t type = token.type;
        const hm_place place = place_at(reader, token.start_mark);
        yaml_token_delete(&token);
        if (type == YAML_STREAM_END_TOKEN) break;
        if (type == YAML_TAG_DIRECTIVE_TOKEN) return hm_refuse(reader->error, place, "a job cannot use %%TAG");
        depth += type == YAML_FLOW_SEQUENCE_START_TOKEN || type == YAML_FLOW_MAPPING_START_TOKEN;
        if (depth > 0) depth -= type == YAML_FLOW_SEQUENCE_END_TOKEN || type == YAML_FLOW_MAPPING_END_TOKEN;
    }
    return HM_OK;
}

static hm_status start_parser(yaml_reader *reader) {
    yaml_parser_delete(&reader->parser);
    if (!yaml_parser_initialize(&reader->parser)) return hm_out_of_memory(reader->error);
    yaml_parser_set_input_string(&reader->parser, (const unsigned char *)reader->text, reader->size);
    return HM_OK;
}

static hm_status read_all(yaml_reader reader, hm_node **root) {
    if (reader.size > HM_YAML_MAX_BYTES) return hm_refuse(reader.error, reader.origin, "larger than 1 MiB");
    hm_status status = start_parser(&reader);
    if (status == HM_OK) status = refuse_tag_directives(&reader);
    if (status == HM_OK) status = start_parser(&reader);
    if (status == HM_OK) status = read_document(&reader, root);
    yaml_event_delete(&reader.event);
    yaml_parser_delete(&reader.parser);
    hm_node_index_free(&reader.anchors);
    return status;
}

hm_status hm_yaml_read(hm_arena *arena, const char *text, size_t size, hm_place origin, hm_node **root,
                       hm_error *error) {
    return read_all((yaml_reader){arena, error, text, size, origin, .counts_lines = true}, root);
}

hm_status hm_yaml_read_value(hm_arena *arena, const char *text, hm_place place, hm_node **root, hm_error *error) {
    return read_all((yaml_reader){arena, error, text, strlen(text), place, .counts_lines = false}, root);
}
