widgets_deps = [export_dep, dependency('gtk4', version: '>= 4.8'), dependency('libadwaita-1', version: '>= 1.2')]
widgets_sources = []
subdir('timeline')
subdir('views')
widgets_lib = static_library('widgets',
  widgets_sources,
  'canvas.c',
  'chart-drawer.c',
  'chart-legend.c',
  'chart-page.c',
  'chart-state.c',
  'document.c',
  'export-job.c',
  'flame-graph.c',
  'line-chart.c',
  'parts.c',
  'row-model.c',
  'table-cell.c',
  'table-columns.c',
  'table-marks.c',
  'table-view.c',
  'time-bar.c',
  'time-canvas.c',
  'timeline.c',
  'updater.c',
  include_directories: includes,
  dependencies: widgets_deps,
)
widgets_dep = declare_dependency(link_with: widgets_lib, include_directories: includes, dependencies: widgets_deps)
