details_sources = files(
  'details.c',
  'item-tab.c',
  'state-tab.c',
  'table-tab.c',
  'wakeup-tab.c',
  'why-slow-tab.c',
)
