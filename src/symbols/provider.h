/* Where the files of a recorded machine come from. */
#pragma once

#include <glib.h>

/* The library that the kernel maps into every process, for calls such as clock_gettime(). */
#define EM_VDSO_PATH "[vdso]"

typedef struct EmFileProvider EmFileProvider;

struct EmFileProvider {
  /* A descriptor for reading the file that had `path` on that machine, or -1. */
  int (*open_file)(const EmFileProvider *provider, const char *path);
};

/* This machine's regular files. Paths come from recordings, so devices and pipes are never opened. */
extern const EmFileProvider em_local_files;
