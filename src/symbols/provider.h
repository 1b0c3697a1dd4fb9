/* Where the files of a recorded machine come from. */
#pragma once

#include <glib.h>

typedef struct EmFileProvider EmFileProvider;

struct EmFileProvider {
  /* A descriptor for reading the file that had `path` on that machine, or -1. */
  int (*open_file)(const EmFileProvider *provider, const char *path);
};

/* This machine's regular files. Paths come from recordings, so devices and pipes are never opened. */
extern const EmFileProvider em_local_files;
