#include "symbols/unwind/exidx.h"

#define ENTRY_SIZE 8
#define WORD_SIZE 4
#define CANNOT_UNWIND 1
#define IS_COMPACT 0x80000000U
#define WORDS_MAX 256
#define FRAME_MAX (1 << 28)

/* The address that a word at `place` points to with its low 31 bits. */
static guint32 follow(guint64 place, guint32 word) {
  return place + ((gint32)(word << 1) >> 1);
}

static guint32 word_at(EmCursor words, guint64 offset) {
  em_cursor_take(&words, offset);
  return em_cursor_u32(&words);
}

static const EmPlace *find_place(const EmRule *rule, guint target) {
  for (guint i = 0; i < rule->count; i++)
    if (rule->places[i].target == target)
      return &rule->places[i];
  return NULL;
}

void em_exidx_pop(EmRule *rule, guint16 mask) {
  for (; mask; mask &= mask - 1, rule->cfa.offset += WORD_SIZE)
    em_rule_add_stored(rule, __builtin_ctz(mask), rule->cfa.base, rule->cfa.offset);
  if (find_place(rule, EM_ARM_PC))
    rule->return_register = EM_ARM_PC;
}

/* How far an instruction that restores no core register moves the stack pointer; -1 for any other. */
static gint64 measure(guint8 code, EmCursor *rest) {
  switch (code) {
  case 0x00 ... 0x3f:
    return code * 4 + 4;
  case 0xb2: {
    const guint64 words = em_cursor_varint(rest);
    return words < FRAME_MAX ? 0x204 + (gint64)words * 4 : -1;
  }
  case 0xb3: /* Floating-point and Wireless MMX registers; FSTMFDX stores one word more. */
  case 0xc6:
  case 0xc8:
  case 0xc9:
    return ((gint64)(em_cursor_uint(rest, 1) & 0xf) + 1) * 8 + (code == 0xb3 ? 4 : 0);
  case 0xb8 ... 0xc5:
  case 0xd0 ... 0xd7:
    return ((code & 7) + 1) * 8 + (code < 0xc0 ? 4 : 0);
  case 0xc7:
    return __builtin_popcount(em_cursor_uint(rest, 1) & 0xf) * 4;
  default:
    return -1;
  }
}

static gboolean run(guint8 code, EmCursor *rest, EmRule *rule) {
  guint16 mask = 0;
  switch (code) {
  case 0x40 ... 0x7f:
    rule->cfa.offset -= (code & 0x3f) * 4 + 4;
    return TRUE;
  case 0x80 ... 0x8f:
    mask = (code << 8 | em_cursor_uint(rest, 1)) << 4;
    break;
  case 0x90 ... 0x9f:
    rule->cfa = (EmPlace){.base = code & 0xf};
    return rule->cfa.base != EM_ARM_SP && rule->cfa.base != EM_ARM_PC && !find_place(rule, rule->cfa.base);
  case 0xa0 ... 0xaf:
    mask = ((2 << (code & 7)) - 1) << 4 | (code & 8 ? 1 << EM_ARM_LR : 0);
    break;
  case 0xb1:
    mask = em_cursor_uint(rest, 1);
    if (mask > 0xf)
      return FALSE;
    break;
  default: {
    const gint64 distance = measure(code, rest);
    if (distance < 0 || rule->cfa.offset + distance > FRAME_MAX)
      return FALSE;
    rule->cfa.offset += (gint32)distance;
    return TRUE;
  }
  }
  em_exidx_pop(rule, mask);
  return mask != 0;
}

gboolean em_exidx_translate(EmCursor instructions, EmRule *rule) {
  enum { FINISH = 0xb0 };
  *rule = (EmRule){.kind = EM_RULE_CALL, .return_register = EM_ARM_LR, .cfa.base = EM_ARM_SP};
  while (em_cursor_left(&instructions) && *instructions.at != FINISH)
    if (!run(em_cursor_uint(&instructions, 1), &instructions, rule))
      return FALSE;
  return !instructions.failed;
}

/* Instructions fill words from the top, after `skipped` bytes of the first. */
static gboolean translate_words(EmCursor words, guint count, guint skipped, EmRule *rule) {
  guint32 swapped[WORDS_MAX] = {0};
  for (guint i = 0; i < count; i++) {
    const guint32 word = em_cursor_u32(&words);
    swapped[i] = GUINT32_TO_BE(word);
  }
  return !words.failed &&
         em_exidx_translate(em_cursor((const guint8 *)swapped + skipped, count * WORD_SIZE - skipped), rule);
}

static gboolean translate_entry(const EmImage *image, guint64 address, EmRule *rule) {
  const guint32 first = word_at(em_image_read(image, address, WORD_SIZE), 0);
  guint count = 1, skipped = 1;
  if (!(first &
        IS_COMPACT)) { /* The routines of GCC and Clang keep a length and instructions after theirs. */
    address += WORD_SIZE;
    count += word_at(em_image_read(image, address, WORD_SIZE), 0) >> 24;
  } else if (first >> 24 == 0x81 || first >> 24 == 0x82) {
    count += first >> 16 & 0xff;
    skipped = 2;
  } else if (first >> 24 != 0x80) {
    return FALSE;
  }
  return translate_words(em_image_read(image, address, count * WORD_SIZE), count, skipped, rule);
}

gboolean em_exidx_find_rule(const EmImage *image, guint64 address, EmRule *rule) {
  gsize low = 0, high = em_cursor_left(&image->index) / ENTRY_SIZE;
  while (low < high) {
    const gsize middle = (low + high) / 2;
    if (follow(image->index_address + middle * ENTRY_SIZE, word_at(image->index, middle * ENTRY_SIZE)) <=
        address)
      low = middle + 1;
    else
      high = middle;
  }
  if (low == 0)
    return FALSE;
  const guint64 offset = low * ENTRY_SIZE - WORD_SIZE, place = image->index_address + offset;
  const guint32 word = word_at(image->index, offset);
  return word != CANNOT_UNWIND &&
         translate_entry(image, word & IS_COMPACT ? place : follow(place, word), rule);
}
