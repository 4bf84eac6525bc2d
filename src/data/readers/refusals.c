#include "data/readers/refusals.h"

#include <inttypes.h>

#include "store/input_file.h"

hm_status hm_reader_check_claim(const hm_reader *reader, double bytes, bool deflated, hm_error *error) {
    const double most = (double)reader->stream.file_bytes * (deflated ? HM_DEFLATE_BEST_RATIO : 1);
    if (bytes <= most) return HM_OK;
    return hm_reader_refuse(reader, error,
                            "the file is cut off or its header is wrong: its %" PRId64
                            " bytes cannot hold %.15g bytes of values",
                            reader->stream.file_bytes, bytes);
}

void hm_reader_explain_keys(hm_reader *reader, const char *key, hm_strings keys, hm_error *error) {
    const char *path = reader->stream.path, *list = hm_list_of_keys(&reader->arena, keys, "arrays");
    if (key)
        hm_error_set(error, HM_BAD_INPUT, "%s: there is no array \"%s\"; %s", path, key, list);
    else if (keys.count > 0)
        hm_error_set(error, HM_BAD_INPUT, "%s: name an array, as in FILE:%s; %s", path, keys.items[0], list);
    else
        hm_error_set(error, HM_BAD_INPUT, "%s: %s", path, list);
}
