live_page_sources = files(
  'history-graph.c',
  'live-page.c',
  'node-view.c',
  'process-pane.c',
  'system-strip.c',
  'task-view.c',
  'toolbar.c',
) + gnome.compile_resources('live-resources', 'live.gresource.xml', c_name: 'em_live')
