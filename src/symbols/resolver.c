#include "symbols/resolver.h"

#include "symbols/debug-info.h"
#include "symbols/demangle.h"
#include "symbols/elf-file.h"

EmResolution *em_resolution_new(void) {
  EmResolution *resolution = g_new(EmResolution, 1);
  *resolution = (EmResolution){g_array_new(FALSE, TRUE, sizeof(EmPlace)),
                               g_array_new(FALSE, TRUE, sizeof(EmPlaceFrame)), em_strings_new()};
  return resolution;
}

void em_resolution_free(EmResolution *resolution) {
  g_array_unref(resolution->places);
  g_array_unref(resolution->frames);
  em_strings_free(resolution->texts);
  em_id_map_clear(&resolution->known);
  g_free(resolution);
}

static EmStringId intern(EmResolution *resolution, const char *text) {
  EmStringId id = em_id_map_get(&resolution->known, GPOINTER_TO_SIZE(text));
  if (id || !text)
    return id;
  g_autofree char *plain = em_demangle(em_span(text));
  if ((id = em_strings_intern(resolution->texts, em_span(plain ? plain : text))))
    em_id_map_set(&resolution->known, GPOINTER_TO_SIZE(text), id);
  return id;
}

void em_resolve_names(EmResolution *resolution, const EmSymbolTable *table, const char *kernel_module) {
  for (guint i = 0; i < resolution->places->len; i++) {
    EmPlace *place = em_resolution_place(resolution, i);
    const EmSymbol *symbol =
        place->frame_count ? NULL : em_symbol_table_find(table, em_place_instruction(place));
    if (!symbol || (g_strcmp0(kernel_module, EM_ANY_KERNEL_MODULE) != 0 &&
                    g_strcmp0(symbol->module, kernel_module) != 0))
      continue;
    const EmPlaceFrame frame = {intern(resolution, symbol->name)};
    place->first_frame = g_array_append_val(resolution->frames, frame)->len - 1;
    place->frame_count = 1;
  }
  em_id_map_clear(&resolution->known);
}

gboolean em_name_is_clone_of(const char *name, const char *function) {
  EmSpan rest = em_span(name ? name : "");
  return function && em_span_take(&rest, function) &&
         (em_span_has_prefix(rest, ".") || em_span_has_prefix(rest, " [clone ."));
}

/* The symbol table has the name that callers know, such as "malloc" for "__GI___libc_malloc", and DWARF the
 * one that unites a function's clones. */
static EmStringId choose_name(const EmResolution *resolution, EmStringId of_symbol, EmStringId of_source) {
  return !of_symbol || em_name_is_clone_of(em_strings_get(resolution->texts, of_symbol),
                                           em_strings_get(resolution->texts, of_source))
             ? of_source
             : of_symbol;
}

static void take_frames(guint index, const EmSourceFrame *frames, guint count, gpointer data) {
  EmResolution *resolution = data;
  EmPlace *place = em_resolution_place(resolution, index);
  const EmStringId of_symbol = place->frame_count ? em_resolution_frames(resolution, place)->function : 0;
  place->first_frame = resolution->frames->len;
  for (guint i = 0; i < count; i++) {
    EmPlaceFrame frame = {intern(resolution, frames[i].function), intern(resolution, frames[i].file),
                          frames[i].line};
    if (i == 0)
      frame.function = choose_name(resolution, of_symbol, frame.function);
    if (i == 0 || frame.function)
      g_array_append_val(resolution->frames, frame);
  }
  place->frame_count = resolution->frames->len - place->first_frame;
}

static gint compare_places(gconstpointer a, gconstpointer b) {
  const guint64 first = em_place_instruction(a), second = em_place_instruction(b);
  return (first > second) - (first < second);
}

EmLinesStatus em_resolve_lines(EmResolution *resolution, const EmModuleFiles *files,
                               const EmProgress *progress) {
  Elf *elf = em_module_files_dwarf(files, NULL);
  g_autofree char *supplement = em_elf_supplement(elf, NULL);
  if (!elf)
    return EM_LINES_ABSENT;
  if (supplement && !files->supplement)
    return EM_LINES_NO_SUPPLEMENT; /* libdw would take any file of that name, whatever its build. */
  g_autoptr(EmDebugInfo) info = em_debug_info_open(elf, files->supplement);
  if (!info)
    return EM_LINES_DAMAGED;
  g_array_sort(resolution->places, compare_places);
  g_autofree guint64 *addresses = g_new(guint64, resolution->places->len);
  for (guint i = 0; i < resolution->places->len; i++)
    addresses[i] = em_place_instruction(em_resolution_place(resolution, i));
  const gboolean is_whole =
      em_debug_info_resolve(info, addresses, resolution->places->len, take_frames, resolution, progress);
  em_id_map_clear(&resolution->known);
  return is_whole ? EM_LINES_FOUND : EM_LINES_DAMAGED;
}
