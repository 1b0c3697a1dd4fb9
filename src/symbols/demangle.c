#include "symbols/demangle.h"

#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

/* Android's dynamic linker has this before each of its symbols. */
#define LINKER_PREFIX "__dl_"

char *em_demangle(EmSpan name) {
  if (em_span_has_prefix(name, LINKER_PREFIX "_Z"))
    name.start += strlen(LINKER_PREFIX);
  if (!em_span_has_prefix(name, "_Z") && !em_span_has_prefix(name, "_R"))
    return NULL;
  g_autofree char *mangled = em_span_dup(em_span_take_until(&name, '@'));
  g_autofree char *plain = cplus_demangle(mangled, DMGL_AUTO | DMGL_PARAMS | DMGL_ANSI);
  if (!plain || em_span_is_empty(name))
    return g_steal_pointer(&plain);
  return g_strdup_printf("%s@%.*s", plain, (int)em_span_length(name), name.start); /* Such as "@plt". */
}
