#include "symbols/kernel-symbols.h"

#include "base/cursor.h"

#include <elf.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

/* kallsyms gives no sizes. No function is longer than this, so what lies further on is not part of it. */
#define LONGEST_FUNCTION (256 << 10)

static char *read_build_id(const EmFileProvider *provider) {
  guint8 notes[4096];
  const int fd = provider->open_file(provider, "/sys/kernel/notes");
  if (fd < 0)
    return NULL;
  const ssize_t size = read(fd, notes, sizeof notes);
  close(fd);
  for (EmCursor cursor = em_cursor(notes, MAX(size, 0)); em_cursor_left(&cursor);) {
    const guint64 name_size = em_cursor_u32(&cursor), id_size = em_cursor_u32(&cursor),
                  type = em_cursor_u32(&cursor);
    const EmSpan name = em_cursor_padded_string(&cursor, (name_size + 3) / 4 * 4);
    const EmCursor id = em_cursor_take(&cursor, (id_size + 3) / 4 * 4);
    if (!id.failed && type == NT_GNU_BUILD_ID && em_span_is(name, "GNU"))
      return em_build_id_to_text(id.at, id_size);
  }
  return NULL;
}

/* "ffffffff81000000 T name [module]". Returns whether it showed an address. */
static gboolean add_line(EmSymbolTable *table, EmSpan line, const char *base_symbol, guint64 *base) {
  guint64 address = 0;
  if (!em_span_take_hex(&line, &address) || address == 0)
    return FALSE;
  const EmSpan type = em_span_take_word(&line), name = em_span_take_word(&line);
  EmSpan module = em_span_take_word(&line);
  if (base_symbol && em_span_is_empty(module) && em_span_is(name, base_symbol))
    *base = address;
  if (em_span_length(type) == 1 && strchr("tTwW", *type.start)) {
    /* A system call without arguments has one body for both ABIs, and the 32-bit name would mislead. */
    const gboolean is_second_name = em_span_has_prefix(name, "__ia32_");
    const gboolean in_module = em_span_take(&module, "[") && em_span_take_suffix(&module, "]");
    em_symbol_table_add(table, &(EmSymbol){
                                   .start = address,
                                   .end = address + MIN(LONGEST_FUNCTION, G_MAXUINT64 - address),
                                   .name = em_symbol_table_keep(table, name),
                                   .module = in_module ? em_symbol_table_keep(table, module) : NULL,
                                   .binding = is_second_name       ? EM_BIND_WEAK
                                              : *type.start == 'T' ? EM_BIND_GLOBAL
                                              : *type.start == 't' ? EM_BIND_LOCAL
                                                                   : EM_BIND_WEAK,
                               });
  }
  return TRUE;
}

EmSymbolTable *em_kernel_symbols_take(int fd, const char *base_symbol, guint64 *base) {
  FILE *stream = fd < 0 ? NULL : fdopen(fd, "r");
  if (!stream)
    return NULL;
  g_autoptr(EmSymbolTable) table = em_symbol_table_new();
  g_autofree char *line = NULL;
  size_t capacity = 0;
  gboolean has_addresses = FALSE;
  for (ssize_t length; (length = getline(&line, &capacity, stream)) > 0;)
    has_addresses |= add_line(table, (EmSpan){line, line + length - 1}, base_symbol, base);
  fclose(stream);
  em_symbol_table_seal(table);
  return has_addresses ? g_steal_pointer(&table) : NULL;
}

EmSymbolTable *em_kernel_symbols_read(int fd) {
  return em_kernel_symbols_take(fcntl(fd, F_DUPFD_CLOEXEC, 0), NULL, NULL);
}

EmSymbolTable *em_kernel_symbols_load(const EmFileProvider *provider, const char *build_id,
                                      const char *base_symbol, guint64 *base, EmSymbolStatus *status) {
  g_autofree char *actual = read_build_id(provider);
  *base = 0;
  *status = EM_SYMBOLS_OTHER_BUILD;
  if (build_id && !em_build_id_matches(build_id, actual))
    return NULL;
  EmSymbolTable *table =
      em_kernel_symbols_take(provider->open_file(provider, "/proc/kallsyms"), base_symbol, base);
  *status = table ? EM_SYMBOLS_FOUND : EM_SYMBOLS_HIDDEN;
  return table;
}
