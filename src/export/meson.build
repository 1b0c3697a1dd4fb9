export_deps = [draw_dep, dependency('gio-2.0')]
export_resources = gnome.compile_resources('export-resources', 'export.gresource.xml',
  c_name: 'em_export',
)
subdir('snapshot')
subdir('html')
export_lib = static_library('export',
  html_sources,
  export_resources,
  'findings-text.c',
  snapshot_export_sources,
  'chrome-json.c',
  'flame-svg.c',
  'ftrace-text.c',
  'picture.c',
  'plain-text.c',
  'pprof.c',
  'table-text.c',
  'tree-text.c',
  include_directories: includes,
  dependencies: export_deps,
)
export_dep = declare_dependency(link_with: export_lib, include_directories: includes, dependencies: export_deps)
