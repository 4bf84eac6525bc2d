#include "base/duration.h"

#include <regex.h>
#include <stdlib.h>
#include <string.h>

#include "base/shape.h"

double hm_duration_seconds(const char *text) {
    regex_t pattern;
    if (regcomp(&pattern, HM_DURATION_PATTERN, REG_EXTENDED | REG_NOSUB) != 0) return -1;
    const bool matches = regexec(&pattern, text, 0, NULL, 0) == 0;
    regfree(&pattern);
    if (!matches) return -1;
    static const double UNITS[] = {24 * 3600, 3600, 60, 1};
    size_t unit = strchr(text, '-') ? 0 : strchr(text, ':') != strrchr(text, ':') ? 1 : 2;
    double seconds = 0;
    for (char *end = NULL; *text && unit < HM_COUNT(UNITS); unit++) {
        seconds += (double)strtol(text, &end, 10) * UNITS[unit];
        text = *end ? end + 1 : end;
    }
    return seconds;
}

const char *hm_duration_text(hm_arena *arena, double seconds) {
    const long long whole = (long long)seconds;
    return hm_format(arena, "%lld:%02lld:%02lld", whole / 3600, whole / 60 % 60, whole % 60);
}
