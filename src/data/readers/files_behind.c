#include "data/readers/files_behind.h"

#include "data/readers/file_set.h"
#include "data/readers/format.h"

static void add_with_partner(hm_words *files, const char *path) {
    hm_words_add(files, path);
    const char *voxels = hm_partner_file(files->arena, path, ".hdr", ".img");
    const char *partner = voxels ? voxels : hm_partner_file(files->arena, path, ".img", ".hdr");
    if (partner) hm_words_add(files, partner);
}

static bool is_list(const char *path) {
    hm_stream stream = {0};
    hm_error ignored;
    const bool found = hm_stream_open(&stream, path, &ignored) == HM_OK && hm_reader_several.recognises(&stream);
    hm_stream_close(&stream);
    return found;
}

void hm_add_files_behind(hm_words *files, const char *path) {
    add_with_partner(files, path);
    const bool is_pattern = hm_names_several_files(path);
    if (!is_pattern && !is_list(path)) return;
    hm_file_set members = {0};
    hm_error ignored;
    const hm_status status =
        (is_pattern ? hm_find_files : hm_read_list_of_files)(files->arena, path, &members, &ignored);
    (void)status; /* the files of a source that cannot be used are still the user's data */
    for (int i = 0; i < members.paths.count; i++) add_with_partner(files, members.paths.items[i]);
}
