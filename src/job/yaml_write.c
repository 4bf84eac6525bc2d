#include <stdlib.h>
#include <string.h>
#include <yaml.h>

#include "job/description.h"
#include "job/words.h"
#include "job/yaml_text.h"

typedef struct {
    yaml_emitter_t emitter;
    const hm_node *not_utf8;
} yaml_writer;

/* Whether some reader might take the bare text for a number, a date, a boolean or null. */
static bool needs_quotes(const char *text) {
    static const char *const keywords[] = {"y", "n", "yes", "no", "on", "off", "true", "false", "null", NULL};
    return strchr("0123456789+-.~=<", *text) || hm_word_index_any_case(keywords, text) >= 0;
}

static bool write_scalar(yaml_writer *writer, const hm_node *node, const char *text, bool quoted) {
    yaml_event_t event;
    if (yaml_scalar_event_initialize(&event, NULL, NULL, (const yaml_char_t *)text, -1, true, true,
                                     quoted ? YAML_SINGLE_QUOTED_SCALAR_STYLE : YAML_ANY_SCALAR_STYLE))
        return yaml_emitter_emit(&writer->emitter, &event);
    writer->not_utf8 = node;
    return false;
}

/* The scalar that stands for `node`: itself, or the number that is all its mapping holds. Otherwise NULL. */
static const hm_node *as_scalar(const hm_node *node) {
    if (node->kind == HM_NODE_SCALAR) return node;
    const bool has_short_form = node->setting->short_form == HM_SHORT_FIRST_KEY && node->count == 1;
    return has_short_form && hm_setting_is_number(node->first->setting) ? node->first : NULL;
}

static bool fits_one_line(const hm_node *node) {
    for (const hm_node *child = node->first; child; child = child->next)
        if (!as_scalar(child)) return false;
    return true;
}

static bool write_node(yaml_writer *writer, const hm_node *node) {
    const hm_node *scalar = as_scalar(node);
    if (scalar) {
        const bool is_text = scalar->setting->type == HM_TYPE_TEXT || scalar->setting->type == HM_TYPE_WORD;
        return write_scalar(writer, scalar, scalar->text, is_text && needs_quotes(scalar->text));
    }
    const bool list = node->kind == HM_NODE_LIST, flow = fits_one_line(node);
    yaml_event_t event;
    if (list)
        yaml_sequence_start_event_initialize(&event, NULL, NULL, true,
                                             flow ? YAML_FLOW_SEQUENCE_STYLE : YAML_BLOCK_SEQUENCE_STYLE);
    else
        yaml_mapping_start_event_initialize(&event, NULL, NULL, true,
                                            flow ? YAML_FLOW_MAPPING_STYLE : YAML_BLOCK_MAPPING_STYLE);
    if (!yaml_emitter_emit(&writer->emitter, &event)) return false;
    for (const hm_node *child = node->first; child; child = child->next) {
        if (!list && !write_scalar(writer, child, child->name, needs_quotes(child->name))) return false;
        if (!write_node(writer, child)) return false;
    }
    (list ? yaml_sequence_end_event_initialize : yaml_mapping_end_event_initialize)(&event);
    return yaml_emitter_emit(&writer->emitter, &event);
}

static bool write_document(yaml_writer *writer, const hm_node *root) {
    yaml_emitter_t *emitter = &writer->emitter;
    yaml_emitter_set_unicode(emitter, true);
    yaml_emitter_set_width(emitter, -1);
    yaml_event_t event;
    return yaml_stream_start_event_initialize(&event, YAML_UTF8_ENCODING) && yaml_emitter_emit(emitter, &event) &&
           yaml_document_start_event_initialize(&event, NULL, NULL, NULL, true) && yaml_emitter_emit(emitter, &event) &&
           write_node(writer, root) && yaml_document_end_event_initialize(&event, true) &&
           yaml_emitter_emit(emitter, &event) && yaml_emitter_flush(emitter);
}

hm_status hm_yaml_write(hm_arena *arena, const hm_node *root, const char **text, hm_error *error) {
    yaml_writer writer = {0};
    unsigned char *buffer = malloc(HM_YAML_MAX_BYTES); /* what does not fit could not be read back */
    if (!buffer || !yaml_emitter_initialize(&writer.emitter)) {
        free(buffer);
        return hm_out_of_memory(error);
    }
    size_t size = 0;
    yaml_emitter_set_output_string(&writer.emitter, buffer, HM_YAML_MAX_BYTES, &size);
    hm_status status = HM_OK;
    if (write_document(&writer, root))
        *text = hm_format(arena, "%.*s", (int)size, (const char *)buffer);
    else if (writer.not_utf8)
        status = hm_refuse(error, writer.not_utf8->place, "%s comes from a file or folder whose name is not UTF-8",
                           hm_node_path(arena, writer.not_utf8));
    else if (writer.emitter.error == YAML_WRITER_ERROR)
        status = hm_refuse(error, root->place, "larger than 1 MiB once its defaults are filled in");
    else
        status = hm_out_of_memory(error);
    yaml_emitter_delete(&writer.emitter);
    free(buffer);
    return status;
}
