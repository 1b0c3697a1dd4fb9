#include "support/htrace-file.h"

#include "base/units.h"
#include "support/proto-text.h"
#include "support/support.h"

void em_test_htrace_section(GString *file, EmTestSection type, const char *plugin, const GString *body) {
  struct __attribute__((packed)) {
    char signature[8];
    guint64 length;
    guint32 version, segments;
    guint8 checksum[32];
    guint32 type;
    gint64 boot, real, real_coarse, monotonic, monotonic_coarse, monotonic_raw;
    char plugin[916];
  } header = {"OHOSPROF",
              1024 + body->len,
              0x10000,
              .type = type,
              .boot = 5 * EM_SECOND,
              .real = 1005 * EM_SECOND,
              .monotonic = 4 * EM_SECOND};
  G_STATIC_ASSERT(sizeof header == 1024);
  g_strlcpy(header.plugin, plugin, sizeof header.plugin);
  g_string_append_len(file, (const char *)&header, sizeof header);
  g_string_append_len(file, body->str, (gssize)body->len);
}

void em_test_htrace_record(GString *body, const char *plugin, int second, const char *data) {
  g_autoptr(GString) record =
      em_test_proto(g_string_new(NULL), "name.1'%s' data.3{%s} tv_sec.5:%d", plugin, data, second);
  const guint32 length = record->len;
  g_string_append_len(body, (const char *)&length, sizeof length);
  g_string_append_len(body, record->str, length);
}

EmRecording *em_test_htrace_open(const GString *body) {
  g_autoptr(GString) file = g_string_new(NULL);
  em_test_htrace_section(file, EM_TEST_RECORDS, "", body);
  return em_test_open_bytes(file->str, file->len);
}
