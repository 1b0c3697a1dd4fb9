#include "tests/draw/scene.h"

Scene scene_new(EmRecording *recording) {
  Scene scene = {em_digest_new(recording), em_selection_new(),
                 .painter = em_painter_new(&em_theme_light, NULL)};
  scene.picture = (EmTimelinePicture){scene.digest, scene.selection, .view = em_recording_span(recording),
                                      .width = SCENE_WIDTH, .height = SCENE_HEIGHT};
  cairo_surface_t *surface = cairo_image_surface_create(CAIRO_FORMAT_RGB24, SCENE_WIDTH, SCENE_HEIGHT);
  scene.painter->cr = cairo_create(surface);
  cairo_surface_destroy(surface);
  em_recording_unref(recording);
  scene_build(&scene);
  return scene;
}

void scene_clear(Scene *scene) {
  cairo_destroy(scene->painter->cr);
  em_painter_free(scene->painter);
  em_timeline_clear(&scene->picture);
  em_lane_options_clear(&scene->options);
  em_selection_free(scene->selection);
  em_digest_unref(scene->digest);
}

void scene_build(Scene *scene) {
  em_timeline_set_lanes(&scene->picture,
                        em_lanes_build_with(scene->digest, scene->selection, &scene->options));
  memset(scene->picture.is_open, TRUE, scene->picture.lanes->len);
  em_timeline_place_lanes(&scene->picture);
  scene_paint(scene);
}

void scene_paint(Scene *scene) {
  em_timeline_paint(scene->painter, &scene->picture);
}

const EmLanePlace *scene_find(const Scene *scene, EmLaneForm form, const char *name) {
  for (guint i = 0; i < scene->picture.places->len; i++) {
    const EmLanePlace *place = &g_array_index(scene->picture.places, EmLanePlace, i);
    const EmLane *lane = em_timeline_lane(&scene->picture, place);
    g_autofree char *label = em_lane_label(scene->digest->catalog, lane),
                    *both = g_strjoin(" ", label, em_lane_role(scene->digest->catalog, lane), NULL);
    if (lane->form == form && g_str_equal(both, name))
      return place;
  }
  return NULL;
}

double scene_top(const Scene *scene, EmLaneForm form, const char *name) {
  const EmLanePlace *place = scene_find(scene, form, name);
  if (!place)
    g_error("There is no lane “%s”", name);
  return em_timeline_box_of(&scene->picture, place).y;
}

double scene_x(const Scene *scene, double seconds) {
  const EmAxis axis = em_timeline_axis(&scene->picture);
  return em_axis_x(&axis, (gint64)(seconds * 1e9));
}

EmColor scene_pixel(const Scene *scene, double x, double y) {
  cairo_surface_t *surface = cairo_get_target(scene->painter->cr);
  cairo_surface_flush(surface);
  return ((const guint32 *)cairo_image_surface_get_data(surface))[(int)y * SCENE_WIDTH + (int)x] & 0xffffff;
}

char *scene_tip(const Scene *scene, double x, double y) {
  g_autoptr(GArray) facts = em_timeline_facts_at(&scene->picture, x, y);
  GString *text = g_string_new(NULL);
  for (guint i = 0; facts && i < facts->len; i++)
    g_string_append_printf(text, "%s=%s|", g_array_index(facts, EmFact, i).name,
                           g_array_index(facts, EmFact, i).value);
  return g_string_free(text, FALSE);
}
