draw_deps = [analysis_dep, dependency('cairo'), dependency('pangocairo')]
draw_sources = []
subdir('timeline')
subdir('views')
draw_lib = static_library('draw',
  draw_sources,
  'chart-looks.c',
  'chart-picture.c',
  'flame-picture.c',
  'lane-picture.c',
  'painter.c',
  'theme.c',
  'timeline-picture.c',
  include_directories: includes,
  dependencies: draw_deps,
)
draw_dep = declare_dependency(link_with: draw_lib, include_directories: includes, dependencies: draw_deps)
