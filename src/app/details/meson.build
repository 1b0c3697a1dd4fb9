details_sources = files(
  'details.c',
  'item-tab.c',
  'state-tab.c',
  'table-tab.c',
  'wakeup-tab.c',
  'why-slow-tab.c',
)
details_sources += files('../findings/card.c', '../findings/marks.c', '../findings/show.c', '../findings/view.c')
