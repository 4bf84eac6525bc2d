#include "report/json.h"

#include <stdlib.h>

#include "base/arena.h"
#include "base/files.h"

hm_status hm_json_write(const char *path, json_t *value, hm_error *error) {
    hm_arena scratch = {0};
    char *text = json_dumps(value, JSON_INDENT(2));
    const char *lines = hm_format(&scratch, "%s\n", text ? text : "");
    const hm_status status = text && !scratch.failed ? hm_write_text(path, lines, error) : hm_out_of_memory(error);
    free(text);
    json_decref(value);
    hm_arena_free(&scratch);
    return status;
}
