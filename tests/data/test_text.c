/* Text formats: small files, each with the values or the refusal that it must give. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "data/readers/text/number.h"
#include "data/source.h"
#include "support/testing.h"

typedef struct {
    const char *text;
    const char *keys; /* of the source, after `file`; may be NULL */
    const char *result;
} example;

#define CLEAN "1.5 2 3; 4 5 -6"
#define NAMES "names: names.txt" /* dog, cat, émeu */
#define PAIRS "1,1\n0,0\n1,0\n0,1\n"
#define DIGITS "3\n1\n4\n1\n5\n9\n2\n6\n"
#define BITS "1,0,1\n0,0,1\n1,1,0\n0,1,1\n"

static const example READ[] = {
    {"1.5,2,3\n4,5,-6", NULL, CLEAN},
    {"\xEF\xBB\xBF"
     "1.5, 2 ,3\r\n\r\n,,\r\n4,5,-6\r\n\r\n",
     NULL, CLEAN},
    {"1.5,2,3\r4,5,-6\r", NULL, CLEAN},
    {"1.5,2,3,\n4,5,-6,\n", NULL, CLEAN},
    {",,,\n,1.5,2,3\n,4,5,-6\n", NULL, CLEAN},
    {"1,5;2;3\n4;5;-6\n", NULL, CLEAN},
    {"1,5\t2\t3\n4\t5\t-6\n", NULL, CLEAN},
    {"\"1,5\",2,3\n\"4\",5,-6\n", NULL, CLEAN},
    {"| 1.5 | 2 | 3 |\n| 4 | 5 | -6 |\n", NULL, CLEAN},
    {"   1.5000e+00   2.0e+00   3 \n   4.0E0   +5.  -.6e1\n", NULL, CLEAN},
    {"# a b c\n1.5 2 3\n# a remark\n4 5 -6\n", NULL, CLEAN " columns a b c"},
    {"sep=;\na;b;c\n1.5;2;3\n4;5;-6\n", NULL, CLEAN " columns a b c"},
    {"Results of 2024\n\na,b,c\n1.5,2,3\n4,5,-6\n", NULL, CLEAN " columns a b c"},
    {"Results,,\nSaved,2024-01-02,\n,,\na,b,c\n1.5,2,3\n4,5,-6\n", NULL, CLEAN " columns a b c"},
    {"My results\n1.5;2;3\n4;5;-6\n", NULL, CLEAN},
    {"7\n1.5,2,3\n4,5,-6\n", "skip: 1", CLEAN},
    {"\"a,\"\"x\",\"b\nc\",d\n1.5,2,3\n4,5,-6\n", NULL, CLEAN " columns a,\"x b\nc d"},
    {",0,1,2\n0,1.5,2,3\n1,4,5,-6\n", NULL, CLEAN " columns 0 1 2"},
    {"\"\",\"a\",\"b\",\"c\"\n\"x\",1.5,2,3\n\"y\",4,5,-6\n", "id: 0", CLEAN " columns a b c ids x y"},
    {"\"a\" \"b\" \"c\"\n\"1\" 1.5 2 3\n\"2\" 4 5 -6\n", NULL, CLEAN " columns a b c"},
    {"row,a,b,c\n0,1.5,2,3\n1,4,5,-6\n", NULL, CLEAN " columns a b c"},
    {"ID,a,b,c\n17,1.5,2,3\n4,4,5,-6\n", NULL, CLEAN " columns a b c ids 17 4"},
    {"id,b,c\n1.5,2,3\n4,5,-6\n", "columns: 0-", CLEAN " columns id b c"},
    {"id,a,b,c\nx|1,1.5,2,3\ny|2,4,5,-6\n", "columns: a..c", CLEAN " columns a b c ids x|1 y|2"},
    {"a,who,b,c\n1.5,x,2,3\n4,y,5,-6\n", "id: who", CLEAN " columns a b c ids x y"},
    {"c,note,a,b\n3,$,1.5,2\n-6,$,4,5\n", "columns: [a..b, 0]", CLEAN " columns a b c"},
    {"3,1.5,2\n-6,4,5\n", "columns: [1-, -3]", CLEAN},
    {"7,8,9\n1.5,2,3\n4,5,-6\n", "header: true", CLEAN " columns 7 8 9"},
    {"0,1,2\n" BITS, NULL, "1 0 1; 0 0 1; 1 1 0; 0 1 1 columns 0 1 2"},
    {"0,1,2,0\n.5,.5,.5,7\n", NULL, "0.5 0.5 0.5 7 columns 0 1 2 0"},
    {"0,1,2\n3,4,5\n", NULL, "0 1 2; 3 4 5"},
    {"0,1\n1,1\n", NULL, "0 1; 1 1"},
    {",0,1\n1,1,0\n0,0,1\n", NULL, "nan 0 1; 1 1 0; 0 0 1"},
    {"TRUE,,NA\nfalse,#N/A,-Inf\n", NULL, "1 nan nan; 0 nan -inf"},
    {"x\n1\n\"\"\n2\n", NULL, "1; nan; 2 columns x"},
    {"1,5\n2,25\n", "decimal: comma", "1.5; 2.25"},
    {"1 234,5;\u22122\u00A0000\n", NULL, "1234.5 -2000"},
    {"a,b,id,c\n1.5,2,x,3\n4,5,y,-6\nTotal,7,,-3\n,,,\n", NULL, CLEAN " columns a b c ids x y"},
    {"row,a,b,c\n0,1.5,2,3\n1,4,5,-6\nSum,5.5,7,-3\n", NULL, CLEAN " columns a b c"},
    {"My data\n\"\"\nx\n1\n2\n", NULL, "1; 2 columns x"},
    {"# Source: us\n1\n2\n", NULL, "1; 2"},
    {"4.827\t981\n1.216\t385\n", NULL, "4.827 981; 1.216 385"},
    {"cat\n\ncat\u0301\n \n\n", "format: text, " NAMES,
     "sparse 0 1 0; 0 0 0; 0 0 0 columns dog cat émeu words dog cat émeu"},
    {"1,5\n-0,25\n", NULL, "1.5; -0.25"},
    {"1,5\n2,05\n", NULL, "1.5; 2.05"},
    {"0,125\n0,7\n", NULL, "0.125; 0.7"},
    {"1,5\n2,25\n", "separator: comma", "1 5; 2 25"},
    {"1,5\n2,20\n", NULL, "1 5; 2 20"},
    {"0,1\n" PAIRS PAIRS, NULL, "0 1; 1 1; 0 0; 1 0; 0 1; 1 1; 0 0; 1 0; 0 1"},
    {"0\n1\n2\n3\n4\n5\n6\n7\n8\n", NULL, "0; 1; 2; 3; 4; 5; 6; 7; 8"},
    {"0\n" DIGITS "0\n", NULL, "0; 3; 1; 4; 1; 5; 9; 2; 6; 0"},
    {"2019,2020,2021\n1.5,2,3\n4,5,-6\n", NULL, CLEAN " columns 2019 2020 2021"},
    {"land,2000,1990,1985\nx,1.5,2,3\ny,4,5,-6\n", "id: land", CLEAN " columns 2000 1990 1985 ids x y"},
    {"1950,1990,2001\n1960,2010,2020\n", NULL, "1950 1990 2001; 1960 2010 2020"},
    {"2019,7\n2020,8\n", NULL, "2019 7; 2020 8"},
    {"gene,p,q\na,1.5,4\nb,2,5\nc,3,-6\n", "transpose: true, id: gene", CLEAN " columns a b c ids p q"},
    {"3,-6\n1.5,4\n2,5\n", "transpose: true, columns: [1-, 0]", CLEAN},
    {"0 2:1\n0 1:2\n0\n", "transpose: true, " NAMES, "sparse 0 2 0; 1 0 0 columns dog cat émeu"},
    {"1.234,5;1.000\n", NULL, "1234.5 1000"},
    {"1,234\t0,5\n", NULL, "1.234 0.5"},
    {"label\ncat\nNA\ndog\n", NAMES, "1; nan; 0 columns label words dog cat émeu"},
    {"1,émeu\n2,dog\n", NAMES, "1 2; 2 0 words dog cat émeu"},
    {"1,2,3\n", NAMES ", columns: cat", "2 columns cat"},

    {"# c\n1 qid:7 3:2.5 1:1 # 9:9\n\n-1\n2:4\r\n", NULL, "sparse 1 0 2.5; 0 0 0; 0 4 0"},
    {"+1 1:1\n-1 2:1\n", "key: labels", "1; -1"},
    {"1,2 0:1\n5 1:2\n", "zero_based: true, width: 3", "sparse 1 0 0; 0 2 0"},
    {"0 2:1\n", NAMES ", columns: [cat, dog]", "sparse 1 0 columns cat dog words cat dog"},
    {"2 2:1 0:3\n0\n1 1:1\n", NULL, "sparse 3 0 1; 0 0 0; 0 1 0"},
    {"%%MatrixMarket matrix coordinate real general\n%c\n2 2 3\n2 1 .5\n1 2 3\n2 1 1\n", NULL, "sparse 0 3; 1.5 0"},
    {"%%MatrixMarket matrix coordinate pattern symmetric\n2 2 2\n1 1\n2 1\n", NULL, "sparse 1 1; 1 0"},
    {"%%MatrixMarket matrix array integer general\n2 3\n1\n2\n3\n4\n5\n6\n", "columns: [2, 0]", "5 1; 6 2"},
    {"%%MatrixMarket matrix array real skew-symmetric\n2 2\n7\n", NULL, "0 -7; 7 0"},
    {">a one\nAC\n-T\n\n>b\nacg.\n", "alphabet: dna", "1 2 0 4; 1 2 3 0 words - A C G T ids a b"},
    {">a\nA..C\n>b\n-xyC\n>c\nCxA\n", "alphabet: -AC", "1 2; 0 2; 2 1 words - A C ids a b c"},
    {"The cat, the CAT’s dog.\n\nÉmeu!\n", "format: text, " NAMES,
     "sparse 1 2 0; 0 0 0; 0 0 1 columns dog cat émeu words dog cat émeu"},
};

static const example REFUSED[] = {
    {"1,2,3\n4,5\n6,7,8\n", NULL, "line 2: it has 2 cells, but other rows have 3"},
    {"1,2,3\n4,5,6\n6,7,8,9\n", NULL, "line 3: it has 4 cells"},
    {"1,2\n3,4,5\n6,7,8\n", NULL, "line 1: it has 2 cells"},
    {"1;2;3\n" BITS, NULL, "line 1"},
    {"1,x,0\n" BITS, NULL, "line 1: \"x\" is not a number"},
    {"a,b,c\n1,x,0\n" BITS, NULL, "line 2: \"x\" in column \"b\" is not a number"},
    {"x\n#DIV/0!\n1\n2\n", NULL, "line 2: \"#DIV/0!\" is not a number"},
    {"cat,1\ndog,x\ncat,2\ndog,3\n", NAMES, "line 2: \"x\""},
    {BITS "1,\"0,1\n", NULL, "line 5"},
    {"0,1,2\n2,2,1\n", NULL, "line 1: it may be values, or a header of numbers; give the source `header: true`"},
    {"0,1\n1,1\n2,0\n3,1\n4,1\n5,0\n6,1\n7,1\n", NULL, "the first column counts the rows"},
    {"0\n" DIGITS, NULL, "line 1: it may be values, or a header of numbers"},
    {"0,1\n1,170\n0,65\n", NULL, "line 1: it may be values, or a header of numbers"},
    {"0,1\n0,0.5\n1,1.0\n", NULL, "line 1: it may be values, or a header of numbers"},
    {"4.827\t981\n385\t1.216\n", NULL, "line 1: \"4.827\" may be a fraction or thousands"},
    {"x\nabout 1.5\n2\n3\n4\n", NULL, "line 2: \"about 1.5\" is not a number"},
    {"\uFF11\n2\n3\n", NULL, "line 1: \"\uFF11\" is not a number"},
    {"My data\n\"\"\n1\n2\n", NULL, "line 1: it may be a title"},
    {"a,b\n1,1\n(2),1\n(3),1\n(4),1\n", NULL, "line 3: \"(2)\""},
    {"2019,2020\n1,2\n", NULL, "line 1: it may be values, or a header of numbers"},
    {"40,42,44,46,48,50,52,54\n1,7,3,4,5,6,7,8\n", NULL, "line 1: it may be values, or a header of numbers"},
    {"\n1,5\n2,25\n", NULL, "line 2: \"1,5\" may be one number or two"},
    {"5,1\n4,9\n4,7\n4,6\n5,0\n5,4\n4,6\n5,0\n", NULL, "`decimal: comma` or `separator: comma`"},
    {"1,cat\n2,dog\n", "transpose: true, " NAMES, "\"cat\""},
    {"a,b\n", "header: true", "no rows"},
    {" \n\n", NULL, "no rows"},
    {"x\n1,5\n2,25\n", NULL, "`decimal: comma`"},
    {"1\t2\n1,234\t5\n", NULL, "line 2: \"1,234\" may be a fraction or thousands"},
    {"0,5;1\n1.25;2\n", NULL, "line 2: \"1.25\" in column 0 (counted from 0) does not fit the table's decimal comma"},
    {"1,cat\n2,dog\n", NULL, "line 1: \"cat\" in column 1 (counted from 0) is a word; give the source `names`"},
    {"cat\ncow\n", NAMES, "line 2: \"cow\" in column 0 (counted from 0) is not one of"},
    {"kind\ncat\ndog\n", NAMES, "`header: true`"},
    {"1,2\n", NAMES, "2 columns, but"},
    {"width,b\n1,2\n", "columns: widht", "did you mean \"width\"?"},
    {"1,2\n", "columns: 0-2", "there is no column 2"},
    {"1,2\n", "columns: [0, -2]", "column 0 twice"},
    {"1,2\n", "alphabet: dna", "`alphabet` has no effect"},
    {"0 1:1\n0 2:x\n", NULL, "line 2: \"2:x\" is not INDEX:VALUE"},
    {"0 1:1\n0 0:1\n", NULL, "line 2: an index is 0"},
    {"0 1:1\n0 4:1\n", NAMES, "line 2: index 4 is past the last of 3 columns"},
    {"0 99999999999999999999:1\n", NULL, "past the last"},
    {"1 0:1\n2 0:1 1:1\n3 0:1\n", NULL, "line 3: it does not start with its number of pairs"},
    {"3 0:1\n", "format: ldac", "claims \"3\" pairs and holds 1"},
    {"%%MatrixMarket matrix array real general\n2000000000 9\n1\n", NULL, "line 2: it claims"},
    {"%%MatrixMarket matrix coordinate real general\n2 2 2\n1 1 1\n", NULL, "cut off"},
    {"%%MatrixMarket matrix coordinate real general\n2 2 1\n3 1 1\n", NULL, "line 3: a row must be from 1 to 2"},
    {"%%MatrixMarket matrix coordinate complex general\n", NULL, "line 1: expected"},
    {">a\nAC\nD\n>b\nAC\n*\n", NULL, "line 6: \"*\" at site 3 (counted from 1) of \"b\""},
    {">a\nACD\n>b\nAC\n", NULL, "line 3: \"b\" has 2 sites"},
    {"a cat\n", "format: text", "needs a vocabulary"},
    {"caf\xE9 noir\n", "format: text, " NAMES, "line 1: it is not UTF-8"},
};

static const example FOUND[] = {
    {"x,y\n1,pear\n2,fig\n3,\n", NULL, "1 1; 2 0; 3 nan columns x y words fig pear"},
    {"label\nsea lion\nsea cow\n", NULL, "1; 0 columns label words sea cow sea lion"},
    {"b a b\nc\n", "format: text", "sparse 1 2 0; 0 0 1 columns a b c words a b c"},
    {"d c c\nb a c\nd b\n", "format: text, width: 2", "sparse 0 2; 1 1; 1 0 columns b c words b c"},
    {"0 0:1 1:2\n", NULL, "sparse 1 2"},
};

/* For a model that knows the words dog and cat. A refusal is a part of its message. */
static const example KNOWN[] = {
    {"x,y\n1,cat\n2,cat\n", NULL, "1 1; 2 1 columns x y words dog cat"},
    {"1.5,2\n3,4\n", NULL, "1.5 2; 3 4"},
    {"A cat, a cow\n", "format: text, width: 1", "sparse 0 1 columns dog cat words dog cat"},
    {"cat\ncow\n", NULL, "line 2: \"cow\" in column 0 (counted from 0) is not one of the classes"},
    {"cat\n", NAMES, "number 2 is \"émeu\" here"},
};

static const char *listed(const char *title, hm_strings texts) {
    const char *text = texts.count ? title : "";
    for (int i = 0; i < texts.count; i++) text = hm_format(&arena, "%s %s", text, texts.items[i]);
    return text;
}

static hm_status describe_file(const char *keys, hm_read_options callers, const char **result) {
    const char *names = "dog\ncat \r\némeu\n\n";
    write_file("names.txt", names, strlen(names));
    hm_feed feed;
    hm_reader *reader = NULL;
    assert_ok(hm_feed_parse(&arena, hm_format(&arena, "{file: data, %s}", keys ? keys : ""), &feed, &error));
    feed.source.options.finds_words = callers.finds_words;
    feed.source.options.known_words = callers.known_words;
    HM_TRY(hm_source_open(&arena, &feed.source, 0, &reader, &error));
    const hm_shape *shape = hm_reader_shape(reader);
    const int64_t columns = hm_shape_product(shape, 1);
    float *values = HM_NEW(&arena, float, hm_shape_product(shape, 0));
    assert_ok(hm_reader_next(reader, values, shape->size[0], &error));
    const char *text = hm_reader_sparse(reader) ? "sparse " : "";
    for (int64_t i = 0; i < shape->size[0] * columns; i++)
        text = hm_format(&arena, "%s%s%g", text, i == 0 ? "" : i % columns ? " " : "; ", values[i]);
    *result = hm_format(&arena, "%s%s%s%s", text, listed(" columns", hm_reader_column_names(reader)),
                        listed(" words", hm_reader_words(reader)), listed(" ids", hm_reader_ids(reader)));
    hm_reader_close(reader);
    return HM_OK;
}

static void check_example(const example *each, bool finds_words) {
    const char *result = NULL;
    write_file("data", each->text, strlen(each->text));
    assert_ok(describe_file(each->keys, (hm_read_options){.finds_words = finds_words}, &result));
    ck_assert_str_eq(result, each->result);
}

START_TEST(files_give_their_values) { check_example(&READ[_i], false); }
END_TEST

START_TEST(words_are_found_only_when_asked) {
    check_example(&FOUND[_i], true);
    assert_fails(describe_file(FOUND[_i].keys, (hm_read_options){0}, &(const char *){NULL}), HM_BAD_INPUT,
                 "give the source");
}
END_TEST

START_TEST(two_spellings_are_not_two_classes) {
    const char *const texts[] = {"1,Yes\n2,no \n3,no\n4,yes \n", "1,émeu\n2,b\n3,b\n4,Émeu\n",
                                 "1,a\n2,b\n3,b\n4,a\u00A0\n"};
    write_file("data", texts[_i], strlen(texts[_i]));
    const hm_status status = describe_file(NULL, (hm_read_options){.finds_words = true}, &(const char *){NULL});
    assert_fails(status, HM_BAD_INPUT, "differ only in case or blanks");
    assert_fails(status, HM_BAD_INPUT, "line 4");
}
END_TEST

START_TEST(known_words_stand_in_for_names) {
    const hm_read_options callers = {.known_words = {(const char *const[]){"dog", "cat"}, 2}};
    const char *result = NULL;
    write_file("data", KNOWN[_i].text, strlen(KNOWN[_i].text));
    const hm_status status = describe_file(KNOWN[_i].keys, callers, &result);
    if (status == HM_OK)
        ck_assert_str_eq(result, KNOWN[_i].result);
    else
        assert_fails(status, HM_BAD_INPUT, KNOWN[_i].result);
}
END_TEST

START_TEST(refusals_name_line_and_cause) {
    write_file("data", REFUSED[_i].text, strlen(REFUSED[_i].text));
    assert_fails(describe_file(REFUSED[_i].keys, (hm_read_options){0}, &(const char *){NULL}), HM_BAD_INPUT,
                 REFUSED[_i].result);
}
END_TEST

static void check_number(const char *text) {
    text = memcpy(hm_alloc(&arena, strlen(text) + HM_TEXT_PADDING, 1), text, strlen(text));
    float value = 0;
    const float wanted = (float)strtod(text, NULL);
    if (!hm_span_number(hm_span_of(text), '.', &value) || value != wanted || !signbit(value) != !signbit(wanted))
        ck_abort_msg("%s gave %a, not %a", text, value, wanted);
}

START_TEST(numbers_round_as_strtod_does) {
    const char *const edges[] = {"-0", "16777217", "1e39", "1e-46", "1e99999999999999999999", "0e999", "1e-40"};
    for (size_t i = 0; i < HM_COUNT(edges); i++) check_number(edges[i]);
    check_number(hm_format(&arena, "16777217.%0900d", 1));
    char text[64];
    for (uint32_t i = 0; i < 20000; i++) {
        const uint32_t bits = i * 2654435761U; /* all signs and exponents */
        float value = 0;
        memcpy(&value, &bits, sizeof value);
        const double middle = ((double)value + nextafterf(value, 0)) / 2;
        if (!isfinite(middle)) continue;
        snprintf(text, sizeof text, "%.*g", 1 + (int)(i % 24), middle);
        check_number(text);
    }
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, files_give_their_values, 0, HM_COUNT(READ));
    tcase_add_loop_test(tests, words_are_found_only_when_asked, 0, HM_COUNT(FOUND));
    tcase_add_loop_test(tests, two_spellings_are_not_two_classes, 0, 3);
    tcase_add_loop_test(tests, known_words_stand_in_for_names, 0, HM_COUNT(KNOWN));
    tcase_add_loop_test(tests, refusals_name_line_and_cause, 0, HM_COUNT(REFUSED));
    tcase_add_test(tests, numbers_round_as_strtod_does);
}
