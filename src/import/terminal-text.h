/* Text as it was saved from a terminal or by another system. */
#pragma once

#include "import/input.h"

/* Takes `input`. Where it is text, the result has no escape sequences, and no lines that end in CR alone. */
EmInput *em_input_mend_text(EmInput *input);
