/* Prints the ten best hits for a query, and then the response to an optional JSON request.
 *
 *     search INDEX QUERY [REQUEST]
 */

#include <stdio.h>

#include "tfidf.h"

enum { K = 10 };

int main(int argc, char **argv) {
    if (argc < 3) {
        fprintf(stderr, "usage: search INDEX QUERY [REQUEST]\n");
        return 2;
    }

    TfidfIndex *index = NULL;
    char *error = NULL, *response = NULL;
    uint32_t docs[K];
    float scores[K];
    size_t hit_count;

    if (tfidf_open(argv[1], &index, &error)) goto cleanup;
    if (tfidf_search(index, argv[2], K, docs, scores, &hit_count, &error)) goto cleanup;
    for (size_t rank = 0; rank < hit_count; rank++) {
        char id[TFIDF_ID_CAPACITY];
        if (tfidf_get_id(index, docs[rank], id, sizeof id, NULL, &error)) goto cleanup;
        printf("%.9g\t%s\n", scores[rank], id);
    }

    if (argc > 3) {
        if (tfidf_search_json(index, argv[3], &response, &error)) goto cleanup;
        puts(response);
    }

cleanup:;
    int exit_code = error != NULL;
    if (error) fprintf(stderr, "error: %s\n", error);
    tfidf_free_string(error);
    tfidf_free_string(response);
    tfidf_close(index);
    return exit_code;
}
