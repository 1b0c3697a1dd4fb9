/* The parsers of untrusted bytes, by name: each format of em_formats, "wrappers", "agent", "chunks" and
 * "recording". libFuzzer drives them, and so do the tests. A target returns whatever the bytes are, and
 * asserts that what was made of them can be read. */
#pragma once

#include "store/recording.h"

/* `folder` is for the target's files. Returns whether the bytes were accepted, in whole or in part. */
gboolean fuzz_run(const char *target, const char *folder, const guint8 *data, gsize size);

/* Copies a fixture to `path`, and changes its cells as the bytes say. */
void fuzz_forge_recording(const char *path, const guint8 *data, gsize size);
/* Asks a group of the questions that the command line and the window ask, and drops the answers. */
enum { FUZZ_QUESTION_GROUPS = 8 };
void fuzz_ask(EmRecording *recording, guint group);
