/* The left of a timeline: each lane's name, and the buttons beside it. */
#pragma once

#include "draw/timeline-picture.h"

typedef enum {
  EM_BUTTON_NONE,
  EM_BUTTON_FOLD,
  EM_BUTTON_PIN,
  EM_BUTTON_GEAR,  /* Shows the flame chart. */
  EM_BUTTON_EVENT, /* Chooses what lanes of samples measure. */
  EM_BUTTON_CHECK,
} EmLaneButton;

typedef enum { EM_TICK_ABSENT, EM_TICK_OFF, EM_TICK_MIXED, EM_TICK_ON } EmTick;

void em_lane_name_paint(EmPainter *painter, const EmTimelinePicture *picture, const EmLanePlace *place);
/* What only the lane under the pointer shows. */
void em_lane_name_paint_hover(EmPainter *painter, const EmTimelinePicture *picture, const EmLanePlace *place,
                              EmLaneButton button);
EmLaneButton em_lane_button_at(const EmTimelinePicture *picture, const EmLanePlace *place, double x);
/* Where the button is, or would be. */
EmBox em_lane_button_box(const EmTimelinePicture *picture, const EmLanePlace *place, EmLaneButton button);

/* Appends the EmLaneKey that a lane stands for in a box: a head's members, or else its own. */
void em_lane_add_keys(const EmLane *lane, GArray *keys);
EmTick em_lane_tick(const EmSelection *selection, const EmLane *lane);
