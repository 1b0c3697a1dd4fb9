/* A growing array for hot loops, where GArray's calls cost more than the work. A zeroed one is empty.
 *
 *   EM_VECTOR(int) numbers = {0};
 *   *em_vector_add(&numbers) = 1;
 *   g_free(numbers.at); */
#pragma once

#include <glib.h>

#define EM_VECTOR(Type)                                                                                      \
  struct {                                                                                                   \
    Type *at;                                                                                                \
    gsize count, capacity;                                                                                   \
  }

/* Makes room for `more` items after the last. It may move them all. */
#define em_vector_reserve(vector, more)                                                                      \
  (G_UNLIKELY((vector)->count + (more) > (vector)->capacity || !(vector)->at)                                \
       ? (void)((vector)->capacity = 2 * ((vector)->count + (more)) + 14,                                    \
                (vector)->at = g_realloc_n((vector)->at, (vector)->capacity, sizeof *(vector)->at))          \
       : (void)0)

/* A new last item, not yet set. */
#define em_vector_add(vector) (em_vector_reserve(vector, 1), &(vector)->at[(vector)->count++])
