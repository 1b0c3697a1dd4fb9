driver_deps = [support_dep, app_dep, dependency('gtk4-x11')]
driver_lib = static_library('driver', 'driver.c', dependencies: driver_deps)
indexer = executable('indexer', '../../docs/tutorial/indexer.c', override_options: ['b_sanitize=none', 'werror=false'],
  c_args: '-fno-inline')
window_test_options = test_options + {
  'depends': test_options['depends'] + [faults, indexer, live_workload, window],
  'is_parallel': true,
}
more_sources = {'symbols': ['../symbols/builds.c']}
# The slowest first.
foreach name : [
  'tour', 'tasks', 'lanes', 'profile', 'window', 'charts', 'details', 'files', 'query', 'live', 'symbols', 'views', 'findings',
  'desktop', 'compare', 'tutorial',
]
  program = executable('test-' + name, 'test-' + name + '.c', more_sources.get(name, []),
    link_with: [driver_lib, subject_lib],
    dependencies: driver_deps,
  )
  test('app/' + name, on_own_display, args: program, kwargs: window_test_options)
endforeach
