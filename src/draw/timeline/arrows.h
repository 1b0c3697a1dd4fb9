/* Arrows across lanes. One that ends on a folded lane ends on its group, and one that ends on a pinned lane
 * ends there. One that ends on no lane is left out. */
#pragma once

#include "draw/timeline-picture.h"

/* `arrows` has EmArrow, and `flows` EmFlowRow. */
void em_timeline_paint_arrows(EmPainter *painter, const EmTimelinePicture *picture, const GArray *arrows);
void em_timeline_paint_flows(EmPainter *painter, const EmTimelinePicture *picture, const GArray *flows,
                             gboolean is_bold);
