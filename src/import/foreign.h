/* Files that Emberline knows by sight, but does not read. */
#pragma once

#include "base/span.h"

/* What the data that starts with `head` is, and how to convert it, as a bare cause to be freed; or NULL. */
char *em_foreign_explain(EmSpan head);
