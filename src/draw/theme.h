/* Colours, which mean the same on every page and in exported pictures. */
#pragma once

#include "analysis/call-tree.h"
#include "analysis/digest.h"
#include "analysis/names.h"

/* 0xRRGGBB. */
typedef guint32 EmColor;

typedef struct {
  gboolean is_dark;
  EmColor background, shade, grid, text, dim_text, accent, match, heat;
} EmTheme;

extern const EmTheme em_theme_light, em_theme_dark, em_theme_light_contrast, em_theme_dark_contrast;

/* From `a` at 0 to `b` at 1. */
EmColor em_color_mix(EmColor a, EmColor b, double amount);
/* Black or white, whichever reads better on it. */
EmColor em_color_ink(EmColor background);

/* The first ten are told apart with any common colour blindness; the busiest processes get those. */
EmColor em_color_of_rank(const EmTheme *theme, guint32 rank);
/* A thread has its process's colour. */
EmColor em_color_of_owner(const EmTheme *theme, const EmDigest *digest, EmPick owner);
EmColor em_color_of_state(const EmTheme *theme, EmStateClass state);
EmColor em_color_of_flag(guint color);
EmColor em_color_of_alarm(const EmTheme *theme);
EmColor em_color_of_name(const EmTheme *theme, const char *name);
/* Warm hues by library; the kernel is blue, JIT code green, and inlined frames are paler. */
EmColor em_color_of_function(const EmTheme *theme, const EmFunction *function);
