#include "store/input_file.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

hm_status hm_input_file_size(const char *path, int64_t *bytes, hm_error *error) {
    struct stat file;
    if (stat(path, &file) != 0 || access(path, R_OK) != 0) {
        if (errno == ENOENT || errno == ENOTDIR || errno == EACCES || errno == ENAMETOOLONG || errno == ELOOP)
            return hm_fail(error, HM_BAD_INPUT, "%s: cannot read: %s", path, strerror(errno));
        return hm_fail(error, HM_FAILED, "%s: cannot read: %s", path, strerror(errno));
    }
    if (S_ISDIR(file.st_mode)) return hm_fail(error, HM_BAD_INPUT, "%s: it is a folder, not a file", path);
    if (!S_ISREG(file.st_mode)) return hm_fail(error, HM_BAD_INPUT, "%s: it is a pipe or a device, not a file", path);
    if (file.st_size == 0) return hm_fail(error, HM_BAD_INPUT, "%s: the file is empty", path);
    *bytes = file.st_size;
    return HM_OK;
}

const char *hm_list_of_keys(hm_arena *arena, hm_strings keys, const char *kind) {
    enum { SHOWN = 20 };
    if (keys.count == 0) return hm_format(arena, "the file has no %s", kind);
    const char *list = "the file has";
    for (int i = 0; i < keys.count && i < SHOWN; i++)
        list = hm_format(arena, "%s%s %s", list, i ? "," : "", keys.items[i]);
    return keys.count > SHOWN ? hm_format(arena, "%s and %d more", list, keys.count - SHOWN) : list;
}
