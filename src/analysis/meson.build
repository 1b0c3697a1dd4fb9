analysis_deps = [store_dep]
analysis_sources = []
subdir('reports')
subdir('compare')
subdir('findings')
subdir('snapshot')
subdir('timeline')
subdir('views')
analysis_lib = static_library('analysis',
  analysis_sources,
  'call-table.c',
  'call-tree-build.c',
  'call-tree-layout.c',
  'call-tree-leaves.c',
  'call-tree.c',
  'digest.c',
  'events.c',
  'facts.c',
  'items.c',
  'lanes.c',
  'library-table.c',
  'metric-tables.c',
  'names.c',
  'ranking.c',
  'sample-walk.c',
  'selection.c',
  'series.c',
  'sql-result.c',
  'stack-filter.c',
  'stack-options.c',
  'syscall-table.c',
  'table-order.c',
  'table.c',
  'totals.c',
  'trace-tables.c',
  include_directories: includes,
  dependencies: analysis_deps,
)
analysis_dep = declare_dependency(link_with: analysis_lib, include_directories: includes, dependencies: analysis_deps)
