#include "job/scalars.h"

#include <ctype.h>
#include <errno.h>
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "job/words.h"
#include "job/yaml_text.h"

#define EXACT_INTEGERS 0x1p53

/* 010 is 8 to some YAML readers, and [1,024] would be two sizes. */
static bool has_leading_zero(const char *text) {
    text += *text == '+' || *text == '-';
    return text[0] == '0' && isdigit((unsigned char)text[1]);
}

/* Sets node->number, and node->integer if `*whole`. Takes decimal digits only, with _ allowed between them. */
static bool read_number(const char *text, size_t length, hm_node *node, bool *whole) {
    char digits[HM_YAML_MAX_TEXT + 1] = "", *end = NULL;
    if (length == 0 || length > HM_YAML_MAX_TEXT || strspn(text, "0123456789+-.eE_") < length || has_leading_zero(text))
        return false;
    for (size_t i = 0, kept = 0; i < length; i++) {
        const bool separator =
            text[i] == '_' && i > 0 && isdigit((unsigned char)text[i - 1]) && isdigit((unsigned char)text[i + 1]);
        if (!separator) digits[kept++] = text[i];
    }
    errno = 0;
    node->number = strtod(digits, &end) + 0.0; /* -0 becomes 0 */
    if (*end || errno) return false;
    node->integer = strtoll(digits, &end, 10);
    *whole = !*end && !errno;
    if (!*whole && node->number == floor(node->number) && fabs(node->number) < EXACT_INTEGERS) {
        node->integer = (int64_t)node->number;
        *whole = true;
    }
    return true;
}

/* The fewest digits that read back exactly. YAML 1.1 wants a point before an exponent. */
static const char *spell_real(hm_arena *arena, double number) {
    char text[32];
    for (int digits = DBL_DIG; digits <= DBL_DECIMAL_DIG; digits++) {
        snprintf(text, sizeof text, "%.*g", digits, number);
        if (strtod(text, NULL) == number) break;
    }
    const int mantissa = (int)strcspn(text, "e");
    return hm_format(arena, "%.*s%s%s", mantissa, text, text[mantissa] && !strchr(text, '.') ? ".0" : "",
                     text + mantissa);
}

static bool take_number(hm_arena *arena, hm_node *node) {
    const hm_setting *setting = node->setting;
    const bool real = setting->type == HM_TYPE_REAL;
    bool whole = false;
    if (!read_number(node->text, strlen(node->text), node, &whole) || !(real || whole)) return false;
    if (setting->above_least ? node->number <= setting->least : node->number < setting->least) return false;
    if (setting->below_most ? node->number >= setting->most : node->number > setting->most) return false;
    node->text = real ? spell_real(arena, node->number) : hm_format(arena, "%" PRId64, node->integer);
    return true;
}

static bool take_interval(hm_arena *arena, hm_node *node) {
    if (take_number(arena, node)) {
        node->number = 0;
        return true;
    }
    static const double seconds[] = {1, 60, 3600, 86400};
    const size_t length = strcspn(node->text, " smhd");
    const char *unit = node->text + length + strspn(node->text + length, " ");
    const int index = hm_word_index(HM_WORDS("s", "m", "h", "d"), unit);
    bool whole = false;
    if (index < 0 || !read_number(node->text, length, node, &whole)) return false;
    if (node->number <= 0 || node->number > node->setting->most) return false;
    node->text = hm_format(arena, "%s%s", spell_real(arena, node->number), unit);
    node->number *= seconds[index];
    node->integer = 0;
    return true;
}

static bool take_boolean(hm_node *node) {
    const int index = hm_word_index_any_case(HM_WORDS("false", "true", "no", "yes", "off", "on"), node->text);
    if (index < 0) return false;
    node->integer = index % 2;
    node->text = node->integer ? "true" : "false";
    return true;
}

static bool has_control_character(const char *text) {
    while (*text && !iscntrl((unsigned char)*text)) text++;
    return *text != '\0';
}

static bool take_scalar(hm_arena *arena, hm_node *node) {
    switch (node->setting->type) {
    case HM_TYPE_BOOLEAN: return take_boolean(node);
    case HM_TYPE_INTERVAL: return take_interval(arena, node);
    case HM_TYPE_TEXT: return *node->text && !has_control_character(node->text);
    case HM_TYPE_WORD: node->integer = hm_word_index(node->setting->choices, node->text); return node->integer >= 0;
    default: return take_number(arena, node);
    }
}

static const char *describe_real(hm_arena *arena, const hm_setting *setting) {
    if (isinf(setting->least)) return "a number";
    const char *from =
        hm_format(arena, "a number %s %g", setting->above_least ? "above" : "of at least", setting->least);
    if (isinf(setting->most)) return from;
    return hm_format(arena, "%s and %s %g", from, setting->below_most ? "below" : "at most", setting->most);
}

static const char *describe(hm_arena *arena, const hm_setting *setting) {
    switch (setting->type) {
    case HM_TYPE_BOOLEAN: return "true or false";
    case HM_TYPE_INTERVAL: return "a time such as 90s, 10m or 2h, or a number of updates";
    case HM_TYPE_TEXT: return "one line of text";
    case HM_TYPE_WORD: return hm_words_join(arena, setting->choices);
    case HM_TYPE_REAL: return describe_real(arena, setting);
    default:
        return hm_format(arena, "a whole number from %.0f to %" PRId64, setting->least,
                         isinf(setting->most) ? INT64_MAX : (int64_t)setting->most);
    }
}

static const char *hint(hm_arena *arena, const hm_node *node) {
    if (node->setting->type == HM_TYPE_WORD) return hm_words_suggest(arena, node->setting->choices, node->text);
    if (node->setting->type == HM_TYPE_TEXT) return has_control_character(node->text) ? HM_HINT_BACKSLASH : "";
    if (strchr(node->text, ',')) return "; write numbers without a comma, as 0.1, 1000 or 1_000";
    return has_leading_zero(node->text) ? "; a number has no leading zero" : "";
}

hm_status hm_check_scalar(const hm_checker *checker, hm_node *node) {
    hm_arena *arena = checker->arena;
    if (node->kind == HM_NODE_SCALAR && take_scalar(arena, node)) return HM_OK;
    return hm_refuse(checker->error, node->place, "%s must be %s, not %s%s", hm_node_path(arena, node),
                     describe(arena, node->setting), hm_node_show(arena, node), hint(arena, node));
}
