/* The files that the user gave for symbols, known by their build ids and names. */
#pragma once

#include "base/progress.h"

typedef enum {
  EM_GIVEN_ELF,
  EM_GIVEN_JIT_MAP,
  EM_GIVEN_UNREADABLE,
  EM_GIVEN_OTHER,
  EM_GIVEN_DAMAGED
} EmGivenKind;

typedef struct {
  char *path;
  char *build_id; /* Or NULL. */
  EmGivenKind kind;
  gboolean is_picked; /* By itself, not with its folder. */
} EmGivenFile;

/* An empty array of EmGivenFile. */
GArray *em_given_files_new(void);
/* Adds a file, or those under a folder that are meant to be ELF files or JIT maps. Within a folder, links to
 * folders are not followed. */
void em_given_files_add(GArray *files, const char *file_or_folder, EmProgress *progress);
/* How many trailing parts two paths have in common: 0 if the files' names differ. The given one may be the
 * other's ".debug" file, and a kernel module may be packed in either. */
guint em_given_file_likeness(const EmGivenFile *file, const char *path);
