/* A timeline of a recording, painted into pixels that tests read back. */
#pragma once

#include "draw/timeline/tips.h"
#include "tests/support/support.h"

enum { SCENE_LANES = 1000, SCENE_WIDTH = EM_TIMELINE_NAMES + SCENE_LANES, SCENE_HEIGHT = 600 };

typedef struct {
  EmDigest *digest;
  EmSelection *selection;
  EmLaneOptions options;
  EmTimelinePicture picture;
  EmPainter *painter;
} Scene;

/* Takes `recording`. It shows all the time, with all groups open. */
Scene scene_new(EmRecording *recording);
void scene_clear(Scene *scene);
/* After the selection or the options have changed. */
void scene_build(Scene *scene);
void scene_paint(Scene *scene);
/* The first place with that form whose label and role, joined by a space, are `name`; or NULL. */
const EmLanePlace *scene_find(const Scene *scene, EmLaneForm form, const char *name);
/* The top of that place, which has to be there. */
double scene_top(const Scene *scene, EmLaneForm form, const char *name);
double scene_x(const Scene *scene, double seconds);
EmColor scene_pixel(const Scene *scene, double x, double y);
/* The tooltip there, as "name=value|" for each fact; to be freed. */
char *scene_tip(const Scene *scene, double x, double y);

#define assert_tip(scene, x, y, part)                                                                        \
  G_STMT_START {                                                                                             \
    g_autofree char *tip = scene_tip(scene, x, y);                                                           \
    em_assert_contains(tip, part);                                                                           \
  }                                                                                                          \
  G_STMT_END

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Scene, scene_clear)
