/* Compression, archives and text encodings, known by their signatures and handed to libraries. */
#pragma once

#include "import/input.h"

/* Takes `input`, and returns the input of what is inside all its wrappers. */
EmInput *em_input_unwrap(EmInput *input);
