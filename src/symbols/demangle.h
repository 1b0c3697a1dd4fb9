/* C++ and Rust names as their authors wrote them. */
#pragma once

#include "base/span.h"

/* To be freed; NULL if the name is not mangled. */
char *em_demangle(EmSpan name);
