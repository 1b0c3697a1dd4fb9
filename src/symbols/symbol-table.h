/* The functions of one file or kernel, sorted by address. A look-up is a binary search. */
#pragma once

#include "base/span.h"

#include <libelf.h>

typedef enum { EM_BIND_WEAK, EM_BIND_LOCAL, EM_BIND_GLOBAL } EmBinding;

typedef struct {
  guint64 start, end;
  const char *name;
  const char *module; /* The kernel module that it is in, or NULL. */
  EmBinding binding;
  gboolean has_size; /* Without one, it ends where the next begins, at `end` at the latest. */
} EmSymbol;

/* Why a file gave no symbols. */
typedef enum {
  EM_SYMBOLS_FOUND,
  EM_SYMBOLS_NO_FILE,
  EM_SYMBOLS_OTHER_BUILD, /* The file that is here is not known to be the one that was recorded. */
  EM_SYMBOLS_HIDDEN,      /* The kernel shows no addresses to this user. */
} EmSymbolStatus;

typedef struct EmSymbolTable EmSymbolTable;

EmSymbolTable *em_symbol_table_new(void);
void em_symbol_table_free(EmSymbolTable *table);

/* A copy that lives as long as the table. */
const char *em_symbol_table_keep(EmSymbolTable *table, EmSpan text);
void em_symbol_table_add(EmSymbolTable *table, const EmSymbol *symbol);
/* Says that `size` bytes of the file from `offset` are loaded at `address`. */
void em_symbol_table_add_segment(EmSymbolTable *table, guint64 offset, guint64 size, guint64 address);
/* Takes the table's file, for one that no later search could find again. */
void em_symbol_table_hold_file(EmSymbolTable *table, Elf *file);
/* Hands it over; NULL if it holds none. */
Elf *em_symbol_table_steal_file(EmSymbolTable *table);
/* Call after adding and before looking up. Of several names for one address, the most public one stays. */
void em_symbol_table_seal(EmSymbolTable *table);

/* The link-time address of a file offset; the offset itself if no segment holds it. */
guint64 em_symbol_table_address(const EmSymbolTable *table, guint64 offset);
/* NULL if the address lies in no function. */
const EmSymbol *em_symbol_table_find(const EmSymbolTable *table, guint64 address);

/* Build ids are lower-case hexadecimal. Old perf pads short ones with zeros. */
char *em_build_id_to_text(const guint8 *bytes, gsize size);
/* Ask before one from a recording becomes part of a path or an address. */
gboolean em_is_build_id(const char *text);
gboolean em_build_id_matches(const char *recorded, const char *actual);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(EmSymbolTable, em_symbol_table_free)
