/* Compression, archives and text encodings, known by their signatures and handed to libraries. */
#pragma once

#include "import/input.h"

/* Takes `input`, and returns the input of what is inside all its wrappers. */
EmInput *em_input_unwrap(EmInput *input);

/* The name of the archive's file that an unwrapped input reads, until the next; NULL outside archives. */
const char *em_input_member_name(const EmInput *content);
/* Replaces `*content` with that of the next file, if there is one. */
gboolean em_input_next_member(EmInput **content);
