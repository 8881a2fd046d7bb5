/* Checks the header's contract: invalid arguments, buffer sizes, threads and reopening.
 *
 *     contract LINK NEW_LINK
 *
 * LINK is a symbolic link to an index whose best hit for "cat" is "nap". NEW_LINK is one to an
 * index whose only hit is "kitten". */

#include <assert.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tfidf.h"

enum { THREAD_COUNT = 4, SEARCHES_PER_THREAD = 200 };

static char *error;

static void assert_failure(TfidfStatus actual, TfidfStatus expected, const char *substring) {
    assert(error != NULL);
    fprintf(stderr, "status=%d: %s\n", actual, error);
    assert(actual == expected && strstr(error, substring) != NULL);
    tfidf_free_string(error);
}

static void assert_best_hit(const TfidfIndex *index, const char *expected_id) {
    /* Arrays of the exact size on the heap let AddressSanitizer detect an overrun. */
    size_t capacity = strlen(expected_id) + 1, hit_count, length;
    uint32_t *doc = malloc(sizeof *doc);
    float *score = malloc(sizeof *score);
    char *id = malloc(capacity);
    assert(!tfidf_search(index, "cat", 1, doc, score, &hit_count, NULL) && hit_count == 1);
    assert(tfidf_get_id(index, *doc, id, capacity - 1, &length, NULL) == TFIDF_STATUS_BUFFER_TOO_SMALL);
    assert(length == capacity - 1);
    assert(!tfidf_get_id(index, *doc, id, capacity, NULL, NULL) && strcmp(id, expected_id) == 0);
    free(doc);
    free(score);
    free(id);
}

static void *search_repeatedly(void *index) {
    for (int round = 0; round < SEARCHES_PER_THREAD; round++) assert_best_hit(index, "nap");
    return NULL;
}

static void check_invalid_arguments(TfidfIndex *index) {
    const TfidfStatus invalid = TFIDF_STATUS_INVALID_ARGUMENT;
    TfidfIndex *other = index;
    uint32_t doc;
    float score;
    size_t count;
    char id[8], *json;
    const char *no_paths[] = {NULL};

    assert_failure(tfidf_open("missing", &other, &error), TFIDF_STATUS_NOT_FOUND, "missing");
    assert(other == NULL);
    assert_failure(tfidf_open(NULL, &other, &error), invalid, "path: NULL");
    assert_failure(tfidf_open("missing", NULL, &error), invalid, "index: NULL");
    assert_failure(tfidf_open_shards(no_paths, 0, &other, &error), invalid, "");
    assert_failure(tfidf_reopen(NULL, &other, &error), invalid, "index: NULL");
    assert_failure(tfidf_search(NULL, "a", 1, &doc, &score, &count, &error), invalid, "index");
    assert_failure(tfidf_search(index, NULL, 1, &doc, &score, &count, &error), invalid, "query");
    assert_failure(tfidf_search(index, "\xff", 1, &doc, &score, &count, &error), invalid, "utf-8");
    assert_failure(tfidf_search(index, "a", 1, NULL, &score, &count, &error), invalid, "docs");
    assert_failure(tfidf_search(index, "a", SIZE_MAX, &doc, &score, &count, &error), invalid, "large");
    assert_failure(tfidf_get_id(index, UINT32_MAX, id, sizeof id, NULL, &error),
                   TFIDF_STATUS_NOT_FOUND, "4294967295");
    assert_failure(tfidf_search_json(index, "{", &json, &error), invalid, "request");
    assert_failure(tfidf_search_json(index, "{\"q\\u0000\": 1}", &json, &error), invalid, "q\\0");
    assert_failure(tfidf_search_json(index, "{\"id\": \"emu\"}", &json, &error),
                   TFIDF_STATUS_NOT_FOUND, "emu");
    assert_failure(tfidf_search_json(index, "{\"q\": \"cat\", \"timeout\": 0}", &json, &error),
                   TFIDF_STATUS_TIMEOUT, "deadline");
    assert(json == NULL);

    assert(!tfidf_search(index, "cat", 0, NULL, NULL, &count, &error) && count == 0 && !error);
    tfidf_close(NULL);
    tfidf_free_string(NULL);
}

int main(int argc, char **argv) {
    TfidfIndex *index, *latest;
    assert(argc == 3 && !tfidf_open(argv[1], &index, NULL));
    check_invalid_arguments(index);

    pthread_t threads[THREAD_COUNT];
    for (int n = 0; n < THREAD_COUNT; n++) {
        assert(!pthread_create(&threads[n], NULL, search_repeatedly, index));
    }
    assert(!rename(argv[2], argv[1]) && !tfidf_reopen(index, &latest, NULL));
    for (int n = 0; n < THREAD_COUNT; n++) assert(!pthread_join(threads[n], NULL));
    assert_best_hit(index, "nap");
    tfidf_close(index);
    assert_best_hit(latest, "kitten");
    tfidf_close(latest);
    puts(tfidf_get_version());
    return 0;
}
