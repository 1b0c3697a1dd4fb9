#include "draw/theme.h"

#include "base/text.h"

#include <math.h>

const EmTheme em_theme_light = {FALSE,    0xffffff, 0xf6f5f4, 0xe4e3e1, 0x2b2b2e,
                                0x6b6a70, 0x1c71d8, 0xc061cb, 0xe66100};
const EmTheme em_theme_dark = {TRUE,     0x1e1e1e, 0x282828, 0x3a3a3a, 0xf0f0f0,
                               0xa5a4a8, 0x78aeed, 0xdc8add, 0xffa348};
const EmTheme em_theme_light_contrast = {FALSE,    0xffffff, 0xefeeec, 0x9a9996, 0x000000,
                                         0x2b2b2e, 0x1a5fb4, 0x9141ac, 0xc64600};
const EmTheme em_theme_dark_contrast = {TRUE,     0x1e1e1e, 0x2e2e2e, 0x77767b, 0xffffff,
                                        0xe4e3e1, 0x99c1f1, 0xdc8add, 0xffa348};

EmColor em_color_mix(EmColor a, EmColor b, double amount) {
  EmColor mixed = 0;
  for (int shift = 0; shift <= 16; shift += 8)
    mixed |= (EmColor)((a >> shift & 0xff) * (1 - amount) + (b >> shift & 0xff) * amount + 0.5) << shift;
  return mixed;
}

EmColor em_color_ink(EmColor background) {
  return 299 * (background >> 16) + 587 * (background >> 8 & 0xff) + 114 * (background & 0xff) > 128000
             ? 0x141414
             : 0xffffff;
}

/* fmod() for a value that is not negative, in a tenth of the time. */
static double wrap(double value, double period) {
  return value - period * (double)(gint64)(value / period);
}

static EmColor from_hsl(double hue, double saturation, double lightness) {
  static const double offsets[] = {0, 8, 4};
  EmColor color = 0;
  for (int channel = 0; channel < 3; channel++) {
    const double k = wrap(offsets[channel] + hue / 30, 12);
    color = color << 8 | (EmColor)(255 * (lightness - saturation * MIN(lightness, 1 - lightness) *
                                                          CLAMP(MIN(k - 3, 9 - k), -1, 1)));
  }
  return color;
}

/* From 0 to 1, the same for the same text. */
static double scatter(const char *text) {
  return (g_str_hash(text ? text : "") * 2654435761U >> 8) / (double)(1 << 24);
}

EmColor em_color_of_rank(const EmTheme *theme, guint32 rank) {
  static const EmColor first[] = {0x2f74c9, 0xe8912d, 0x12a182, 0xc9508f, 0x62b6e8,
                                  0xb8451c, 0x7d5bc4, 0xb3ab2c, 0x2d6e6e, 0x9c7a5c};
  if (rank >= G_N_ELEMENTS(first))
    return from_hsl(wrap(rank * 137.508, 360), 0.45, (theme->is_dark ? 0.52 : 0.44) + rank % 3 * 0.09);
  return theme->is_dark ? em_color_mix(first[rank], 0xffffff, 0.15) : first[rank];
}

EmColor em_color_of_owner(const EmTheme *theme, const EmDigest *digest, EmPick owner) {
  if (owner.kind == EM_PICK_CPU)
    return em_color_mix(theme->accent, theme->dim_text, 0.5);
  return em_color_of_rank(theme, owner.kind == EM_PICK_THREAD ? digest->thread_rank[owner.id]
                                                              : digest->process_rank[owner.id]);
}

EmColor em_color_of_state(const EmTheme *theme, EmStateClass state) {
  const EmColor colors[] = {[EM_STATE_CLASS_RUNNING] = 0x1a8f5c, [EM_STATE_CLASS_RUNNABLE] = 0x8fc1f2,
                            [EM_STATE_CLASS_BLOCKED] = 0xf08a24, [EM_STATE_CLASS_SLEEPING] = theme->shade,
                            [EM_STATE_CLASS_HELD] = 0xc9a0dc,    [EM_STATE_CLASS_OTHER] = 0x9a9996};
  return colors[state];
}

EmColor em_color_of_flag(guint color) {
  static const EmColor colors[] = {0xe01b24, 0xff7800, 0xf5c211, 0x26a269, 0x1c71d8, 0x9141ac};
  return colors[color % G_N_ELEMENTS(colors)];
}

EmColor em_color_of_alarm(const EmTheme *theme) {
  return theme->is_dark ? 0xff7b63 : 0xe01b24;
}

EmColor em_color_of_name(const EmTheme *theme, const char *name) {
  return from_hsl(360 * scatter(name), theme->is_dark ? 0.36 : 0.52, theme->is_dark ? 0.62 : 0.76);
}

EmColor em_color_of_function(const EmTheme *theme, const EmFunction *function) {
  if (!function->is_code)
    return em_color_mix(theme->background, theme->text, 0.17);
  const double own = scatter(function->name);
  const double warm =
      function->library ? 6 + 40 * scatter(em_text_basename(function->library)) + 8 * own : 10 + 40 * own;
  const double hue = function->flags & EM_FRAME_KERNEL ? 205 + 12 * own
                     : function->flags & EM_FRAME_JIT  ? 135 + 25 * own
                                                       : warm;
  const double lightness = (theme->is_dark ? 0.55 : 0.63) + 0.11 * fmod(own * 16, 1) +
                           (function->flags & EM_FRAME_INLINED ? 0.14 : 0);
  return from_hsl(
      hue, (theme->is_dark ? 0.68 : 0.9) * (function->flags & (EM_FRAME_KERNEL | EM_FRAME_JIT) ? 0.7 : 1),
      lightness);
}
