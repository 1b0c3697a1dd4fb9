#include "symbols/debug-info.h"

#include "symbols/debug-sections.h"

#include <dwarf.h>

/* Bounds the recursion in a damaged file. */
#define DEEPEST_ENTRY 1000

struct EmDebugInfo {
  Dwarf *dwarf, *supplement;
  GPtrArray *buffers;
  GStringChunk *paths;
};

/* A function, or one inlined call. */
typedef struct {
  guint32 caller; /* The scope that it was inlined into, or 0. */
  const char *function, *call_file;
  guint call_line;
} Scope;

typedef struct {
  EmDebugInfo *info;
  const guint64 *addresses;
  guint count;
  guint32 *innermost; /* By address: its scope so far, or 0. */
  gboolean is_damaged;

  /* Of the present unit. */
  GArray *scopes;
  GArray *claimed; /* The indexes of its addresses. */
  Dwarf_Files *files;
  const char *folder;
  GHashTable *paths; /* From libdw's text to the absolute path. */
} Walk;

EmDebugInfo *em_debug_info_open(Elf *elf, Elf *supplement) {
  g_autoptr(EmDebugInfo) info = g_new0(EmDebugInfo, 1);
  info->buffers = g_ptr_array_new_with_free_func(g_free);
  info->paths = g_string_chunk_new(1 << 12);
  if (!(info->dwarf = em_debug_sections_open(elf, info->buffers)) ||
      (supplement && !(info->supplement = em_debug_sections_open(supplement, info->buffers))))
    return NULL;
  if (supplement)
    dwarf_setalt(info->dwarf, info->supplement);
  return g_steal_pointer(&info);
}

void em_debug_info_free(EmDebugInfo *info) {
  dwarf_end(info->dwarf);
  dwarf_end(info->supplement);
  g_ptr_array_unref(info->buffers);
  g_string_chunk_free(info->paths);
  g_free(info);
}

static guint first_from(const Walk *walk, guint64 address) {
  guint low = 0, high = walk->count;
  while (low < high) {
    const guint middle = (low + high) / 2;
    if (walk->addresses[middle] < address)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

/* Steps through the addresses that an entry covers. Start with `entry` alone set. */
typedef struct {
  Dwarf_Die *entry;
  ptrdiff_t next_range;
  Dwarf_Addr base, end;
  guint index;
} Cover;

static gboolean next_covered(const Walk *walk, Cover *cover) {
  for (cover->index++; cover->index >= walk->count || walk->addresses[cover->index] >= cover->end;) {
    Dwarf_Addr start = 0;
    if ((cover->next_range =
             dwarf_ranges(cover->entry, cover->next_range, &cover->base, &start, &cover->end)) <= 0)
      return FALSE;
    /* The linker moves code that it discards to 0 or 1. */
    cover->index = start > 1 ? first_from(walk, start) : walk->count;
  }
  return TRUE;
}

static const char *text_of(Dwarf_Die *entry, unsigned name) {
  Dwarf_Attribute attribute;
  return dwarf_formstring(dwarf_attr_integrate(entry, name, &attribute));
}

static gboolean get_number(Dwarf_Die *entry, unsigned name, Dwarf_Word *value) {
  Dwarf_Attribute attribute;
  return dwarf_formudata(dwarf_attr(entry, name, &attribute), value) == 0;
}

static const char *path_of(Walk *walk, const char *file) {
  char *path = file ? g_hash_table_lookup(walk->paths, file) : NULL;
  if (path || !file)
    return path;
  const char *folder = walk->folder ? walk->folder : "";
  /* Reproducible builds have folders such as "./malloc", which libdw has already put before some names. */
  g_autofree char *whole = file[0] == '/' || folder[0] == '/'
                               ? g_canonicalize_filename(file, folder[0] == '/' ? folder : "/")
                           : g_str_has_prefix(file, folder) ? g_strdup(file)
                                                            : g_build_filename(folder, file, NULL);
  path = g_string_chunk_insert_const(walk->info->paths, whole);
  g_hash_table_insert(walk->paths, (gpointer)file, path);
  return path;
}

static guint32 add_scope(Walk *walk, Dwarf_Die *entry, guint32 caller) {
  Scope scope = {caller, text_of(entry, DW_AT_linkage_name)};
  Dwarf_Word number = 0;
  if (!scope.function && !(scope.function = text_of(entry, DW_AT_MIPS_linkage_name)))
    scope.function = text_of(entry, DW_AT_name);
  if (caller && get_number(entry, DW_AT_call_file, &number))
    scope.call_file = path_of(walk, dwarf_filesrc(walk->files, number, NULL, NULL));
  if (caller && get_number(entry, DW_AT_call_line, &number))
    scope.call_line = (guint)MIN(number, G_MAXINT);
  return g_array_append_val(walk->scopes, scope)->len - 1;
}

/* Gives the entry the addresses that it covers and that its caller has. Returns its scope, or 0 without any.
 */
static guint32 enter(Walk *walk, Dwarf_Die *entry, guint32 caller) {
  guint32 scope = 0;
  for (Cover cover = {entry}; next_covered(walk, &cover);) {
    if (walk->innermost[cover.index] != caller)
      continue;
    scope = scope ? scope : add_scope(walk, entry, caller);
    walk->innermost[cover.index] = scope;
  }
  return scope;
}

/* Only a thorough visit finds functions that are defined inside other functions or types, as lambdas are. */
static void visit_children(Walk *walk, Dwarf_Die *parent, guint32 scope, gboolean is_thorough, guint depth) {
  Dwarf_Die entry;
  int result = depth < DEEPEST_ENTRY ? dwarf_child(parent, &entry) : -1;
  for (; result == 0; result = dwarf_siblingof(&entry, &entry)) {
    const int tag = dwarf_tag(&entry);
    const guint32 inner = tag == DW_TAG_subprogram                    ? enter(walk, &entry, 0)
                          : tag == DW_TAG_inlined_subroutine && scope ? enter(walk, &entry, scope)
                                                                      : 0;
    const gboolean is_block =
        tag == DW_TAG_lexical_block || tag == DW_TAG_try_block || tag == DW_TAG_catch_block;
    if (inner || is_block || is_thorough || tag == DW_TAG_namespace || tag == DW_TAG_module)
      visit_children(walk, &entry, is_block ? scope : inner, is_thorough, depth + 1);
  }
  walk->is_damaged |= result < 0;
}

static gboolean has_found_all(const Walk *walk) {
  for (guint i = 0; i < walk->claimed->len; i++)
    if (!walk->innermost[g_array_index(walk->claimed, guint, i)])
      return FALSE;
  return TRUE;
}

static void list_frames(Walk *walk, Dwarf_Die *unit, guint index, GArray *frames) {
  Dwarf_Line *row = dwarf_getsrc_die(unit, walk->addresses[index]);
  int line = 0;
  dwarf_lineno(row, &line);
  EmSourceFrame frame = {NULL, path_of(walk, dwarf_linesrc(row, NULL, NULL)), MAX(line, 0)};
  g_array_set_size(frames, 0);
  guint32 id = walk->innermost[index];
  do {
    const Scope *scope = &g_array_index(walk->scopes, Scope, id);
    frame.function = scope->function;
    g_array_prepend_val(frames, frame);
    frame = (EmSourceFrame){NULL, scope->call_file, scope->call_line};
    id = scope->caller;
  } while (id);
}

static void resolve_unit(Walk *walk, Dwarf_CU *handle, Dwarf_Die *unit, EmSourceFunc found, gpointer data) {
  guint8 type = 0;
  Dwarf_Die split = {0};
  dwarf_cu_info(handle, NULL, &type, NULL, &split, NULL, NULL, NULL);
  Dwarf_Die *entries = type == DW_UT_skeleton && split.cu ? &split : unit; /* They may be in a .dwo file. */
  walk->folder = text_of(unit, DW_AT_comp_dir);
  walk->files = NULL;
  walk->is_damaged |=
      dwarf_hasattr(unit, DW_AT_stmt_list) && dwarf_getsrcfiles(unit, &walk->files, NULL) != 0;
  for (int is_thorough = FALSE; is_thorough <= TRUE && !has_found_all(walk); is_thorough++)
    visit_children(walk, entries, 0, is_thorough, 0);

  g_autoptr(GArray) frames = g_array_new(FALSE, FALSE, sizeof(EmSourceFrame));
  for (guint i = 0; i < walk->claimed->len; i++) {
    const guint index = g_array_index(walk->claimed, guint, i);
    list_frames(walk, unit, index, frames);
    found(index, (const void *)frames->data, frames->len, data);
  }
  g_hash_table_remove_all(walk->paths);
}

gboolean em_debug_info_resolve(EmDebugInfo *info, const guint64 *addresses, guint count, EmSourceFunc found,
                               gpointer data, const EmProgress *progress) {
  g_autofree guint32 *innermost = g_new0(guint32, count);
  g_autofree guint8 *is_taken = g_new0(guint8, count);
  g_autoptr(GArray) scopes = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(Scope)), 1);
  g_autoptr(GArray) claimed = g_array_new(FALSE, FALSE, sizeof(guint));
  g_autoptr(GHashTable) paths = g_hash_table_new(NULL, NULL);
  Walk walk = {info, addresses, count, innermost, .scopes = scopes, .claimed = claimed, .paths = paths};
  Dwarf_CU *handle = NULL;
  Dwarf_Die unit;
  int result = 0;
  for (guint left = count; left && !em_progress_is_cancelled(progress); left -= claimed->len) {
    if ((result = dwarf_get_units(info->dwarf, handle, &handle, NULL, NULL, &unit, NULL)) != 0)
      break;
    g_array_set_size(claimed, 0);
    for (Cover cover = {&unit}; unit.cu && next_covered(&walk, &cover); is_taken[cover.index] = TRUE)
      if (!is_taken[cover.index])
        g_array_append_val(claimed, cover.index);
    if (claimed->len)
      resolve_unit(&walk, handle, &unit, found, data);
  }
  return result >= 0 && !walk.is_damaged;
}
