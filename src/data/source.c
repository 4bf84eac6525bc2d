#include "data/source.h"

hm_status hm_source_open(hm_arena *arena, const hm_source *source, int64_t width, hm_reader **reader, hm_error *error) {
    return hm_source_open_as(arena, source, (hm_reading){.width = width}, reader, error);
}

hm_status hm_source_open_as(hm_arena *arena, const hm_source *source, hm_reading how, hm_reader **reader,
                            hm_error *error) {
    *reader = NULL;
    hm_reading *reading = HM_NEW(arena, hm_reading, 1);
    if (!reading) return hm_out_of_memory(error);
    *reading = how;
    reading->key = source->key;
    reading->options = source->options;
    HM_TRY(hm_source_path(arena, source, &reading->path, error));
    const hm_source names = {.file = source->options.names, .place = source->place};
    if (names.file) HM_TRY(hm_source_path(arena, &names, &reading->options.names, error));
    const hm_status status = hm_reader_open(reading, reader, error);
    if (status != HM_OK && source->place) hm_error_prefix(error, "%s", source->place);
    return status;
}
