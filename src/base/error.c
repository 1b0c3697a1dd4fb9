#include "base/error.h"

GQuark em_error_quark(void) {
  return g_quark_from_static_string("em-error");
}

gboolean em_fail(GError **error, EmError code, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_propagate_error(error, g_error_new_valist(EM_ERROR, code, format, arguments));
  va_end(arguments);
  return FALSE;
}
