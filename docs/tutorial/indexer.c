/* A slow program for the tutorial. It makes up documents, and sums the hashes of their words. */
#include <ctype.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#define DOCUMENTS 3000
#define DOCUMENT_SIZE 8192

static void make_document(char *text, uint64_t *seed) {
  static const char letters[] = "Etaoin Shrdlu cmfwyp vbgkqj xz. ";
  for (size_t i = 0; i + 1 < DOCUMENT_SIZE; i++) {
    *seed = *seed * 6364136223846793005U + 1;
    text[i] = letters[*seed >> 59];
  }
  text[DOCUMENT_SIZE - 1] = '\0';
}

static void lower_case(char *text) {
  for (size_t i = 0; i < strlen(text); i++)
    text[i] = (char)tolower((unsigned char)text[i]);
}

static uint64_t hash_words(const char *text) {
  uint64_t sum = 0, hash = 0;
  for (; *text; text++) {
    const int is_letter = isalpha((unsigned char)*text);
    sum += is_letter ? 0 : hash;
    hash = is_letter ? hash * 31 + (unsigned char)*text : 0;
  }
  return sum + hash;
}

int main(void) {
  static char text[DOCUMENT_SIZE];
  uint64_t seed = 1, sum = 0;
  for (int i = 0; i < DOCUMENTS; i++) {
    make_document(text, &seed);
    lower_case(text);
    sum += hash_words(text);
  }
  printf("%d documents, checksum %016llx\n", DOCUMENTS, (unsigned long long)sum);
  return 0;
}
